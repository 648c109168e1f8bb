#include "ui/widgets/size_field.h"

#include "ui/document/document.h"
#include "ui/widgets/strings.h"

namespace fusescope::ui {

SizeField::SizeField(Document& document, OpenDimension dimension)
    : m_document(&document), m_dimension(std::move(dimension)) {
  setObjectName(shown(m_dimension.name));
  setAccessibleName(objectName());
  setKeyboardTracking(false);
  showSize();
  connect(&document, &Document::recipeChanged, this, &SizeField::showSize);
  // Losing the focus would commit its text, to a model that it is not of.
  connect(&document, &Document::modelChanged, this, [this, model = document.model().graph] {
    if (model != m_document->model().graph) blockSignals(true);
  });
  connect(this, &QSpinBox::valueChanged, this,
          [this](int size) { m_document->setSizes({{m_dimension.name, size}}, "changing a shape"); });
}

void SizeField::showSize() {
  constexpr std::int64_t largest = 1 << 30;
  const QSignalBlocker quiet(this);
  const std::vector<OpenDimension> now = openDimensionsOf(m_document->model(), m_document->recipe().shaping);
  const auto same = std::ranges::find(now, m_dimension.name, &OpenDimension::name);
  if (same != now.end()) m_dimension = *same;
  const auto limited = [&](std::int64_t size) { return static_cast<int>(std::min(size, largest)); };
  setRange(limited(m_dimension.range.least), limited(m_dimension.range.most));
  setValue(limited(m_dimension.sizeIn(m_document->recipeForRun().inputShapes)));

  const Sample* sample = m_document->sample();
  setEnabled(!sample || sample->followsShapes);
  setToolTip(plainToolTip("The size of '" + objectName() + "' in a run. " +
                          (isEnabled() ? "It stays open in the export." : "The sample sets it.")));
}

}  // namespace fusescope::ui
