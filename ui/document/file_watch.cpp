#include "ui/document/file_watch.h"

#include <QFileInfo>

#include "ui/widgets/strings.h"

namespace fusescope::ui {

FileWatch::FileWatch(Document& document) : m_document(&document) {
  // An exporter writes in many steps, so wait until the file has been quiet for a moment.
  m_settling.setSingleShot(true);
  m_settling.setInterval(std::chrono::milliseconds(300));
  connect(&m_settling, &QTimer::timeout, this, &FileWatch::check);
  connect(&m_watcher, &QFileSystemWatcher::fileChanged, this, [this] { m_settling.start(); });
  connect(&m_watcher, &QFileSystemWatcher::directoryChanged, this, [this] {
    if (!m_settling.isActive()) m_settling.start();
  });
  connect(&document, &Document::modelChanged, this, &FileWatch::follow);
}

/// The folder is watched too, as a file that is replaced or removed loses its watch.
void FileWatch::follow() {
  const QFileInfo file(m_document->file());
  m_stamp = {file.lastModified(), file.size()};
  if (const QStringList old = m_watcher.files() + m_watcher.directories(); !old.isEmpty()) m_watcher.removePaths(old);
  m_watcher.addPaths({file.absoluteFilePath(), file.absolutePath()});
}

void FileWatch::check() {
  const QFileInfo file(m_document->file());
  if (!file.exists() || m_stamp == std::pair(file.lastModified(), file.size())) return;
  follow();
  emit m_document->noticed({.text = file.fileName() + " has changed on the disk.",
                            .actionText = "Reload",
                            .action = [document = m_document] { document->reload(); }});
}

}  // namespace fusescope::ui
