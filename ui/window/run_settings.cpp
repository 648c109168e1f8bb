#include "ui/window/run_settings.h"

#include <QSpinBox>
#include <QThread>

#include "ui/dialogs/options_dialog.h"
#include "ui/document/document.h"
#include "ui/widgets/controls.h"
#include "ui/widgets/label.h"
#include "ui/widgets/strings.h"

namespace fusescope::ui {
namespace {

/// Any more are set in the options.
constexpr std::size_t offeredDimensions = 4;

QSpinBox* addNumberField(QHBoxLayout& row, const QString& name, const QString& help, int maximum, int width) {
  auto* label = new Label(name, Tone::Muted);
  label->setMaximumWidth(120);
  label->setElideMode(Qt::ElideMiddle);
  auto* field = new QSpinBox;
  field->setObjectName(name);
  field->setAccessibleName(name);
  field->setToolTip(plainToolTip(help));
  field->setRange(0, maximum);
  field->setKeyboardTracking(false);
  field->setFixedWidth(width);
  row.addSpacing(6);
  row.addWidget(label);
  row.addWidget(field);
  return field;
}

}  // namespace

RunSettings::RunSettings(Document& document) : m_document(&document), m_sizeFields(new QWidget) {
  QHBoxLayout* row = makeRow(this, {}, 6);
  m_threads = addNumberField(*row, "CPU threads", "How many threads run the model", 1024, 60);
  m_threads->setSpecialValueText("All");
  row->addWidget(m_sizeFields);

  connect(m_threads, &QSpinBox::valueChanged, this, [this](int threads) {
    Recipe recipe = m_document->recipe();
    recipe.threads = threads;
    m_document->setRecipe(recipe, "changing the threads");
  });
  connect(&document, &Document::modelChanged, this, &RunSettings::offerDimensions);
  connect(&document, &Document::recipeChanged, this, &RunSettings::showRecipe);
}

void RunSettings::offerDimensions() {
  for (QSpinBox* old : std::exchange(m_sizes, {})) old->disconnect(this);  // losing the focus would commit its text
  m_dimensions = openDimensionsOf(m_document->model());
  auto* fields = new QWidget;
  QHBoxLayout* row = makeRow(fields, {}, 6);
  for (const OpenDimension& dimension : m_dimensions | std::views::take(offeredDimensions)) {
    const QString name = shown(dimension.name);
    QSpinBox* field = m_sizes.emplace_back(
        addNumberField(*row, name, "The size of '" + name + "' in a run. It stays open in the export.", 1 << 30, 72));
    connect(field, &QSpinBox::valueChanged, this, [this, dimension](int size) {
      Recipe recipe = m_document->recipeForRun();
      dimension.setSize(recipe.inputShapes, size);
      m_document->setRecipe(recipe, "changing a shape");
    });
  }
  if (m_dimensions.size() > offeredDimensions) {
    row->addWidget(makeButton(QString("%1 more…").arg(m_dimensions.size() - offeredDimensions), "",
                              [this] { openOptionsDialog(window(), *m_document); }));
  }
  delete layout()->replaceWidget(m_sizeFields, fields);
  delete std::exchange(m_sizeFields, fields);
}

void RunSettings::showRecipe() {
  const Recipe recipe = m_document->recipeForRun();
  const auto showIn = [](QSpinBox* field, std::int64_t value) {
    const QSignalBlocker quiet(field);
    field->setValue(static_cast<int>(std::min<std::int64_t>(value, field->maximum())));
  };
  showIn(m_threads, recipe.threads);
  for (std::size_t place = 0; place < m_sizes.size(); ++place)
    showIn(m_sizes[place], m_dimensions[place].sizeIn(recipe.inputShapes));
}

}  // namespace fusescope::ui
