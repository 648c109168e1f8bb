#pragma once

#include <QWidget>

class QAction;
class QPushButton;
class QSpinBox;

namespace fusescope::ui {

class Document;

/// The threads, the sizes of open dimensions and the sample that the model is planned and run with.
class RunSettings : public QWidget {
 public:
  /// `shapes` opens the dialog that has all dimensions, and the samples.
  RunSettings(Document& document, QAction* shapes);

 private:
  void offerDimensions();
  void showRecipe();

  Document* m_document;
  QSpinBox* m_threads;
  QWidget* m_sizeFields;
  QPushButton* m_shapes;
};

}  // namespace fusescope::ui
