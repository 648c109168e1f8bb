#pragma once

#include <QPlainTextEdit>

namespace fusescope::ui {

class Journal;

/// The user's notes on the model, as plain text.
class NotesPanel : public QPlainTextEdit {
 public:
  explicit NotesPanel(Journal& journal);
};

}  // namespace fusescope::ui
