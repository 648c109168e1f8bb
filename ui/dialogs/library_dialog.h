#pragma once

class QWidget;

namespace fusescope::ui {

class Document;
class Exporter;

/// Asks for the processor, the name and the folder of a compiled library, and has it built.
void openLibraryDialog(QWidget* parent, Document& document, Exporter& exporter);

}  // namespace fusescope::ui
