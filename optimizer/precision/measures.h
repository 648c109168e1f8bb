#pragma once

#include <optional>
#include <span>
#include <string_view>

namespace fusescope {

/// Something about an output that an ErrorBudget can bound.
struct BudgetMeasure {
  std::string_view name;
  bool isLeast = false;  ///< the bound is the least that is allowed, not the most
  std::string_view help;
};

/// "max-error", "atol", "rtol", "channel-error", "cosine", "sqnr", "top1", "top5", "mask-iou" and "boxes".
std::span<const BudgetMeasure> budgetMeasures();
/// "topK" is a measure for every K. Throws, listing the measures, if there is none of this name.
const BudgetMeasure& budgetMeasureNamed(std::string_view name);
/// The K of "topK".
std::optional<int> topCountOf(std::string_view measure);

}  // namespace fusescope
