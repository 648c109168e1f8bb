#include "ui/document/sweeper.h"

#include "profiler/dimensions.h"
#include "ui/widgets/strings.h"

namespace fusescope::ui {

Sweeper::Sweeper(Document& document) : m_document(&document) {
  document.watch(m_measuring, "Measuring the profiles", "The measurement failed");
  connect(&document, &Document::modelChanged, this, [this] {
    m_measuring.cancel();
    m_points.clear();
  });
  connect(&document, &Document::recipeChanged, this, &Sweeper::changed);
  connect(&m_measuring, &JobSlot::busyChanged, this, &Sweeper::changed);
}

void Sweeper::measure() {
  emit m_document->noticed({});
  const SweepRequest request{m_document->file(), m_document->source(), m_document->recipe(), m_document->samples()};
  m_measuring.start([request, &worker = m_document->worker()](
                        const Monitor& monitor) { return sweepShapes(worker, request, monitor); },
                    [this, recipe = request.recipe](std::vector<SweepPoint> points) {
                      if (!points.empty() && !points.back().lostLink.empty())
                        emit m_document->noticed({Notice::Kind::Warning, warningInWindow(points.back().lostLink)});
                      m_points = std::move(points);
                      m_measuredWith = recipe;
                    });
}

bool Sweeper::isStale() const {
  Recipe recipe = m_document->recipe();
  // The run's own shapes matter only for the dimensions that a profile leaves out.
  const std::size_t open = independentDimensionsOf(m_document->model(), recipe.shaping).size();
  if (std::ranges::all_of(m_points, [&](const SweepPoint& point) { return point.sizes.size() >= open; })) {
    recipe.inputShapes = m_measuredWith.inputShapes;
  }
  return recipe != m_measuredWith;
}

}  // namespace fusescope::ui
