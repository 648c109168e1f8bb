#pragma once

#include <QString>

#include "model/analysis/operator_docs.h"

class QWidget;

namespace fusescope::ui {

/// The first paragraph, as plain text.
QString summaryOf(const OperatorDocs& docs);
/// All that ONNX's specification says of the operator.
void openDocumentationDialog(QWidget* parent, const QString& op, const OperatorDocs& docs);

}  // namespace fusescope::ui
