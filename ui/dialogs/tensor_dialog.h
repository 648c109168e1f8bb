#pragma once

#include <QString>
#include <vector>

#include "model/tensor_file.h"

class QWidget;

namespace fusescope::ui {

class Exporter;

/// Shows one of the tensors at a time, or an item of a sequence: its values, its histogram and its image, and saves it.
/// `source` says where the values come from, and `format` is the option `input-format`.
void openTensorDialog(QWidget* parent, Exporter& exporter, const std::vector<NamedTensor>& tensors,
                      const QString& source, const std::string& format);

}  // namespace fusescope::ui
