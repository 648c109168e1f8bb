#include "optimizer/precision/measures.h"

#include <algorithm>
#include <array>

#include "model/error.h"

namespace fusescope {

std::span<const BudgetMeasure> budgetMeasures() {
  static constexpr auto measures = std::to_array<BudgetMeasure>({
      {"max-error", false, "The largest difference, over the reference's largest magnitude."},
      {"atol", false, "An element fails if its difference is over this, and its relative one is over rtol."},
      {"rtol", false, "An element fails if its relative difference is over this, and its absolute one is over atol."},
      {"channel-error", false, "As max-error, but channels whose ranges differ widely are measured apart."},
      {"cosine", true, "The cosine of the angle between the two."},
      {"sqnr", true, "The ratio of signal to noise, in decibels."},
      {"top1", true, "The share of rows whose largest element is the same one."},
      {"top5", true, "The share of each row's five largest that are still among them."},
      {"mask-iou", true, "The intersection over union of segmentation masks, averaged over the classes."},
      {"boxes", true, "The share of detected boxes that have a match."},
  });
  return measures;
}

const BudgetMeasure& budgetMeasureNamed(std::string_view name) {
  const std::string_view listed = topCountOf(name) > 1 ? "top5" : name;
  const auto found = std::ranges::find(budgetMeasures(), listed, &BudgetMeasure::name);
  if (found != budgetMeasures().end()) return *found;
  throw badInput("'{}' is not one of the measures {}", name,
                 joined(budgetMeasures(), ", ", [](const BudgetMeasure& measure) { return measure.name; }));
}

std::optional<int> topCountOf(std::string_view measure) {
  if (!measure.starts_with("top")) return std::nullopt;
  const auto count = wholeTextAs<int>(measure.substr(3));
  return count > 0 ? count : std::nullopt;
}

}  // namespace fusescope
