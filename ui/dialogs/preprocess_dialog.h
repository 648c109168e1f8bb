#pragma once

class QWidget;

namespace fusescope::ui {

class Document;

/// Chooses the steps that are put ahead of each image input, beside a picture that is taken through them.
void openPreprocessDialog(QWidget* parent, Document& document);

}  // namespace fusescope::ui
