#pragma once

#include <QDateTime>
#include <QFileSystemWatcher>
#include <QObject>
#include <QTimer>

#include "ui/document/document.h"

namespace fusescope::ui {

/// Offers to reload the Document when its file changes on the disk.
class FileWatch : public QObject {
 public:
  explicit FileWatch(Document& document);

 private:
  void follow();
  void check();

  Document* m_document;
  QFileSystemWatcher m_watcher;
  QTimer m_settling;
  std::pair<QDateTime, qint64> m_stamp;
};

}  // namespace fusescope::ui
