#pragma once

#include <QWidget>
#include <vector>

#include "ui/document/open_dimensions.h"

class QHBoxLayout;
class QSpinBox;

namespace fusescope::ui {

class Document;

/// The threads, and the size of each open dimension, that the model is planned and run with.
class RunSettings : public QWidget {
 public:
  explicit RunSettings(Document& document);

 private:
  void offerDimensions();
  void showRecipe();

  Document* m_document;
  QSpinBox* m_threads;
  QWidget* m_sizeFields;
  std::vector<OpenDimension> m_dimensions;
  std::vector<QSpinBox*> m_sizes;
};

}  // namespace fusescope::ui
