#pragma once

#include <QComboBox>

namespace fusescope::ui {

class Document;

/// Chooses what runs the model: our own code, or ONNX Runtime with one of the providers that its library has.
QComboBox* makeDeviceBox(Document& document);

}  // namespace fusescope::ui
