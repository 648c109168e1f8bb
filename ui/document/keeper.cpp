#include "ui/document/keeper.h"

#include <QFileInfo>

#include "model/system/folder_lock.h"
#include "ui/document/autosaves.h"
#include "ui/widgets/strings.h"

namespace fusescope::ui {

/// Once it is made, only the writer's thread touches it.
struct Keeper::Destination {
  explicit Destination(std::filesystem::path autosaveFile) : autosave(std::move(autosaveFile)) {}

  void name(const std::filesystem::path& workspace) {
    file = workspace;
    stamp = QFileInfo(file).lastModified();
  }

  /// If the file cannot be written, it is given up, the work goes to the Autosave, and this throws.
  void write(const WorkspaceState& state) {
    if (file.empty()) {
      autosave.write(state);
      return;
    }
    try {
      const FolderLock lock(file);
      if (const QFileInfo now(file); now.exists() && now.lastModified() != stamp)
        throw badInput("another program has changed {}", file.filename().string());
      writeWorkspace(state, file);
      name(file);
    } catch (const std::exception&) {
      file.clear();
      autosave.write(state);
      throw;
    }
    autosave.discard();
  }

  Autosave autosave;
  std::filesystem::path file;
  QDateTime stamp;
};

Keeper::Keeper(Document& document, Journal& journal) : m_document(&document), m_journal(&journal) {
  m_writer.setMaxThreadCount(1);
  m_pending.setSingleShot(true);
  m_pending.setInterval(std::chrono::seconds(1));
  connect(&m_pending, &QTimer::timeout, this, [this] { save(false); });
  connect(&document, &Document::closing, this, &Keeper::flush);
  connect(&document, &Document::wasRead, this, &Keeper::followReading);
  connect(&document, &Document::recipeChanged, this, &Keeper::schedule);
  connect(&journal, &Journal::edited, this, &Keeper::schedule);
}

Keeper::~Keeper() { flush(); }

void Keeper::setViewSource(std::function<ViewState()> source) {
  if (m_viewSource && m_document->isOpen()) m_view = m_viewSource();
  m_viewSource = std::move(source);
}

void Keeper::followReading(const Reading& reading) {
  if (reading.isReload) return;
  m_pending.stop();  // merely to look at a workspace leaves its file as it is
  m_wasSaved = false;
  m_view = reading.workspace.view;
  const bool isRecovered = Autosave::isOne(reading.workspaceFile);
  m_destination.reset();
  m_destination =
      std::make_shared<Destination>(isRecovered ? reading.workspaceFile : Autosave::fileFor(m_document->file()));
  setFile(isRecovered ? std::filesystem::path() : reading.workspaceFile);
  if (!m_file.empty()) m_destination->name(m_file);
  if (reading.workspaceFile.empty()) offerRecovery();
}

void Keeper::offerRecovery() {
  for (const Autosave::Entry& entry : Autosave::list(m_document->file())) {
    if (!entry.wasKilled) continue;
    Autosave::forgetKill(entry.file);
    emit m_document->noticed({.text = "Fusescope did not close properly when you last worked on this model. Your "
                                      "Recipe, runs and notes were kept.",
                              .actionText = "Recover them",
                              .action = [document = m_document, file = entry.file] { document->open(file); }});
    return;
  }
}

void Keeper::setFile(std::filesystem::path file) {
  m_file = std::move(file);
  emit fileChanged();
}

void Keeper::schedule() {
  if (!m_pending.isActive()) m_pending.start();
}

void Keeper::saveAs(const std::filesystem::path& file) {
  std::filesystem::path whole = std::filesystem::absolute(file);
  if (!isWorkspaceFile(whole)) whole += workspaceExtension;  // or it would be opened as a model
  m_writer.start([destination = m_destination, whole] { destination->name(whole); });
  m_file = whole;
  save(true);
}

void Keeper::flush() {
  if (m_pending.isActive() || m_wasSaved) save(false);  // the view may have changed since
  m_writer.waitForDone();
}

void Keeper::save(bool isAsked) {
  m_pending.stop();
  const bool isUntouched =
      m_journal->log().runs.empty() && m_journal->notes().empty() && m_document->recipe() == Recipe{};
  if (!m_destination || (isUntouched && m_file.empty() && !m_wasSaved)) return;
  m_wasSaved = true;
  WorkspaceState state{.model = m_document->file(),
                       .modelHash = m_journal->modelHash(),
                       .outline = m_document->outline(),
                       .recipe = m_document->recipe(),
                       .samples = withAbsolutePaths(m_document->sampleChoice()),
                       .log = m_journal->log(),
                       .notes = m_journal->notes(),
                       .view = m_viewSource ? m_viewSource() : m_view};
  m_writer.start([this, destination = m_destination, state = std::move(state), isAsked]() mutable {
    Notice notice;
    try {
      if (state.modelHash.empty()) state.modelHash = hashOfPath(state.model);
      destination->write(state);
      if (isAsked)
        notice = {Notice::Kind::Done,
                  "Saved " + fromPath(destination->file.filename()) + ". Changes now go there by themselves."};
    } catch (const std::exception& error) {
      notice = {Notice::Kind::Warning,
                "The workspace was not saved: " + shown(error.what()) + ". Use File › Save Workspace As."};
    }
    if (notice.text.isEmpty()) return;
    QMetaObject::invokeMethod(
        this,
        [this, notice, file = destination->file, from = destination.get()] {
          if (from == m_destination.get()) setFile(file);
          emit m_document->noticed(notice);
        },
        Qt::QueuedConnection);
  });
}

}  // namespace fusescope::ui
