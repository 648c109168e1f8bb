#pragma once

#include <QThreadPool>
#include <QTimer>

#include "ui/document/journal.h"

namespace fusescope::ui {

/// Saves the work a second after it changes: to its workspace file or, while it has none, to an Autosave.
class Keeper : public QObject {
  Q_OBJECT

 public:
  Keeper(Document& document, Journal& journal);
  ~Keeper() override;

  /// Empty while the work has no workspace file.
  [[nodiscard]] const std::filesystem::path& file() const { return m_file; }
  /// Later changes go there too.
  void saveAs(const std::filesystem::path& file);
  /// Saves what is still to be saved, and waits for that.
  void flush();
  /// How to learn what the window shows. Null keeps the view that was last known.
  void setViewSource(std::function<ViewState()> source);

 signals:
  void fileChanged();

 private:
  struct Destination;

  void followReading(const Reading& reading);
  void offerRecovery();
  void schedule();
  void save(bool isAsked);
  void setFile(std::filesystem::path file);

  Document* m_document;
  Journal* m_journal;
  std::filesystem::path m_file;
  std::shared_ptr<Destination> m_destination;
  std::function<ViewState()> m_viewSource;
  ViewState m_view;
  bool m_wasSaved = false;  ///< since it was opened
  QTimer m_pending;
  QThreadPool m_writer;  ///< of one thread, so that saves land in order
};

}  // namespace fusescope::ui
