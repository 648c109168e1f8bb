#pragma once

class QWidget;

namespace fusescope::ui {

class Document;

/// A control for each declared option. OK makes one step of undo.
void openOptionsDialog(QWidget* parent, Document& document);

}  // namespace fusescope::ui
