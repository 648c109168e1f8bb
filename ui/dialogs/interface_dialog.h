#pragma once

#include "model/graph.h"

class QWidget;

namespace fusescope::ui {

class Document;

/// Renames an input or output of Document::model(), and fixes or frees an input's dimensions.
void openInterfaceDialog(QWidget* parent, Document& document, ValueId value, bool isInput);

}  // namespace fusescope::ui
