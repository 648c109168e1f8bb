#pragma once

#include <QSpinBox>

#include "profiler/dimensions.h"

namespace fusescope::ui {

class Document;

/// An open dimension's size in the run. It follows the Document, and a change of it is a step of undo.
class SizeField : public QSpinBox {
 public:
  SizeField(Document& document, OpenDimension dimension);

 private:
  void showSize();

  Document* m_document;
  OpenDimension m_dimension;
};

}  // namespace fusescope::ui
