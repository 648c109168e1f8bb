#pragma once

#include <QComboBox>

namespace fusescope::ui {

class Document;

/// Chooses what runs the model: our own code on the CPU or a Vulkan device, or ONNX Runtime with one of its providers.
QComboBox* makeDeviceBox(Document& document);

}  // namespace fusescope::ui
