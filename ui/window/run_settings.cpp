#include "ui/window/run_settings.h"

#include "ui/document/document.h"
#include "ui/widgets/controls.h"
#include "ui/widgets/label.h"
#include "ui/widgets/size_field.h"
#include "ui/widgets/strings.h"

namespace fusescope::ui {
namespace {

/// Any more are set in the dialog.
constexpr std::size_t offeredDimensions = 3;

void addNumberField(QHBoxLayout& row, QSpinBox* field, int width) {
  auto* label = new Label(field->accessibleName(), Tone::Muted);
  label->setMaximumWidth(120);
  label->setElideMode(Qt::ElideMiddle);
  field->setFixedWidth(width);
  row.addSpacing(6);
  row.addWidget(label);
  row.addWidget(field);
}

}  // namespace

RunSettings::RunSettings(Document& document, QAction* shapes)
    : m_document(&document),
      m_threads(new QSpinBox),
      m_sizeFields(new QWidget),
      m_shapes(makeButton(shapes, "Shapes")) {
  m_threads->setAccessibleName("CPU threads");
  m_threads->setToolTip("How many threads run the model");
  m_threads->setRange(0, 1024);
  m_threads->setSpecialValueText("All");
  m_threads->setKeyboardTracking(false);
  QHBoxLayout* row = makeRow(this, {}, 6);
  addNumberField(*row, m_threads, 60);
  row->addWidget(m_sizeFields);
  row->addWidget(m_shapes);

  connect(m_threads, &QSpinBox::valueChanged, this, [this](int threads) {
    Recipe recipe = m_document->recipe();
    recipe.threads = threads;
    m_document->setRecipe(recipe, "changing the threads");
  });
  connect(&document, &Document::modelChanged, this, &RunSettings::offerDimensions);
  connect(&document, &Document::recipeChanged, this, &RunSettings::showRecipe);
}

void RunSettings::offerDimensions() {
  for (QSpinBox* old : m_sizeFields->findChildren<QSpinBox*>()) old->blockSignals(true);
  auto* fields = new QWidget;
  QHBoxLayout* row = makeRow(fields, {}, 6);
  const std::vector<OpenDimension> dimensions =
      independentDimensionsOf(m_document->model(), m_document->recipe().shaping);
  for (const OpenDimension& dimension : dimensions | std::views::take(offeredDimensions)) {
    addNumberField(*row, new SizeField(*m_document, dimension), 72);
  }
  replacePart(*layout(), m_sizeFields, fields);
}

void RunSettings::showRecipe() {
  const QSignalBlocker quiet(m_threads);
  m_threads->setValue(m_document->recipe().threads);
  const Sample* sample = m_document->sample();
  const QString text =
      sample ? "Sample: " + fontMetrics().elidedText(shown(sample->name), Qt::ElideMiddle, 110) : QString("Shapes");
  m_shapes->setText(' ' + withoutMnemonics(text));
}

}  // namespace fusescope::ui
