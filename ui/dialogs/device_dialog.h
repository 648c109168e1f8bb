#pragma once

class QWidget;

namespace fusescope::ui {

class Document;

/// Asks for a machine, checks its worker or copies ours there, and makes it the document's device.
void openDeviceDialog(QWidget* parent, Document& document);

}  // namespace fusescope::ui
