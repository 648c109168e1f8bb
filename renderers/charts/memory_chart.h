#pragma once

#include <memory>
#include <vector>

#include "optimizer/memory/map.h"
#include "optimizer/plan.h"
#include "renderers/charts/chart.h"

namespace fusescope {

/// A MemoryMap as shapes. Here and in MemoryChart, x counts steps, and y bytes from the start of the arena.
struct MemoryShapes {
  struct Shape {
    QRectF rect;  ///< a block and the one that is written over it each have half of the step that they share
    MemoryMap::Block::Kind kind = MemoryMap::Block::Kind::Activation;
  };

  explicit MemoryShapes(std::shared_ptr<const MemoryMap> whole);

  /// The height at which a budget's line is: under a total budget, the arena gets what the rest leaves.
  [[nodiscard]] double levelOf(std::int64_t budget) const;
  [[nodiscard]] double budgetAt(double level) const;
  /// Every block, and the budget's line if that is not far above them.
  [[nodiscard]] QRectF bounds() const;

  std::shared_ptr<const MemoryMap> map;
  std::vector<Shape> shapes;                  ///< one for each block
  std::vector<MemoryMap::Block::Kind> kinds;  ///< those that occur
  double top = 0;
};

/// A part of a MemoryMap, laid out in a rectangle: steps across, and the arena upward.
struct MemoryChart {
  std::shared_ptr<const MemoryShapes> content;
  QSizeF size;
  QRectF window;            ///< what is in view
  std::int64_t budget = 0;  ///< the map's own, unless the line is being dragged
  bool offersBudget = false;
  bool isBudgetHovered = false;
  std::vector<int> selectedBlocks;  ///< sorted
  std::vector<int> selectedSteps;   ///< sorted
  int hoveredBlock = none;
  bool isStale = false;

  [[nodiscard]] Plot plot() const;
  /// The step and the offset under a point, even outside the plot.
  [[nodiscard]] QPointF valueAt(QPointF point) const;
  [[nodiscard]] QPointF pointOf(QPointF value) const;
  /// A block that is too thin to point at is found from a few pixels away. `none` if there is none.
  [[nodiscard]] int blockAt(QPointF point) const;
  [[nodiscard]] int stepAt(QPointF point) const;
  /// The label on the budget's line; empty if there is none. It stays in view wherever the line is.
  [[nodiscard]] QRectF budgetHandle() const;
  [[nodiscard]] bool isOnBudget(QPointF point) const;

  /// Blocks that are too thin to tell apart are merged, so the number of marks is bounded by that of the pixels.
  void paint(Surface& surface, const Theme& theme) const;
};

QColor colorOf(MemoryMap::Block::Kind kind, const Theme& theme);

/// The whole map of a Plan that has one, for a file or a report.
Drawing memoryDrawing(const Plan& plan, const Theme& theme);

}  // namespace fusescope
