#include "ui/document/autosaves.h"

#include <QDir>

#include "model/content_hash.h"
#include "model/system/files.h"
#include "ui/widgets/strings.h"

namespace fusescope::ui {
namespace {

std::filesystem::path autosaveFolder() {
  return std::filesystem::absolute(cacheFolder() / "unsaved").lexically_normal();
}
QString lockOfAutosave(const std::filesystem::path& file) { return fromPath(file) + ".lock"; }
/// Beside the lock, as asking whether a lock is held removes one that was left behind.
QString markOfAutosave(const std::filesystem::path& file) { return fromPath(file) + ".open"; }
QString tagOfModel(const std::filesystem::path& model) { return shown(contentHash(model.string()).substr(0, 12)); }

}  // namespace

std::filesystem::path Autosave::fileFor(const std::filesystem::path& model) {
  return autosaveFolder() / toPath(QString("%1.%2.%3%4")
                                       .arg(tagOfModel(model), QString::number(QDateTime::currentMSecsSinceEpoch()),
                                            fromPath(model.filename()).left(48), shown(workspaceExtension)));
}

bool Autosave::isOne(const std::filesystem::path& file) { return file.parent_path() == autosaveFolder(); }

void Autosave::forgetKill(const std::filesystem::path& file) { QFile::remove(markOfAutosave(file)); }

std::vector<Autosave::Entry> Autosave::list(const std::filesystem::path& model) {
  const QString pattern = (model.empty() ? QString() : tagOfModel(model)) + "*" + shown(workspaceExtension);
  std::vector<Entry> entries;
  for (const QFileInfo& info : QDir(autosaveFolder()).entryInfoList({pattern}, QDir::Files, QDir::Time)) {
    const std::filesystem::path file = info.filesystemAbsoluteFilePath();
    QLockFile lock(lockOfAutosave(file));
    lock.setStaleLockTime(0);
    if (lock.tryLock())
      entries.push_back(
          {file, info.fileName().section('.', 2, -2), info.lastModified(), QFile::exists(markOfAutosave(file))});
  }
  return entries;
}

Autosave::Autosave(std::filesystem::path file) : m_file(std::move(file)), m_lock(lockOfAutosave(m_file)) {
  m_lock.setStaleLockTime(0);
  if (QFile::exists(fromPath(m_file))) m_lock.tryLock();
}

Autosave::~Autosave() {
  if (m_lock.isLocked()) forgetKill(m_file);
}

void Autosave::write(const WorkspaceState& state) {
  constexpr int mostKept = 20;
  if (!m_lock.isLocked()) {
    makeFolder(m_file.parent_path());
    if (!m_lock.tryLock()) throw badInput("{}: another window holds it, or its folder is read-only", m_file.string());
    for (const Entry& old : list() | std::views::drop(mostKept - 1)) {
      QFile::remove(old.file);
      forgetKill(old.file);
    }
  }
  writeFile(toPath(markOfAutosave(m_file)), {});
  writeWorkspace(state, m_file);
}

void Autosave::discard() {
  if (m_lock.isLocked()) QFile::remove(m_file);
}

}  // namespace fusescope::ui
