#include "ui/panels/notes_panel.h"

#include "ui/document/journal.h"

namespace fusescope::ui {

NotesPanel::NotesPanel(Journal& journal) {
  setWindowTitle("Notes");
  setAccessibleName("Notes");
  setPlaceholderText("What you tried, and what you found. Notes go into the workspace and the report.");
  setFrameShape(NoFrame);
  setTabChangesFocus(true);
  document()->setDocumentMargin(14);
  connect(this, &QPlainTextEdit::textChanged, &journal,
          [this, &journal] { journal.setNotes(toPlainText().toStdString()); });
  connect(&journal, &Journal::notesChanged, this, [this, &journal] {
    const QSignalBlocker quiet(this);
    if (const QString notes = QString::fromStdString(journal.notes()); notes != toPlainText()) setPlainText(notes);
  });
}

}  // namespace fusescope::ui
