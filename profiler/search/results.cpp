// The names of a search's settings, and what its results say.
#include <algorithm>
#include <array>
#include <cmath>

#include "model/units.h"
#include "optimizer/precision/choices.h"
#include "profiler/search/pareto.h"
#include "profiler/search/search.h"

namespace fusescope {
namespace {

/// "4 nodes stay in fp32 and 1 in int8-weights"
std::string describeKept(std::span<const KeptNode> kept) {
  std::map<Precision, std::int64_t> counts;
  for (const KeptNode& node : kept) ++counts[node.precision];
  if (counts.empty()) return "no node needs a higher precision";
  return joined(counts, " and ", [](const auto& count) {
    return formatted("{} {} in {}", counted(count.second, "node"), count.second == 1 ? "stays" : "stay",
                     nameOf(count.first));
  });
}

}  // namespace

std::span<const std::string_view> searchMethodNames() {
  static constexpr auto names = std::to_array<std::string_view>({"worst-first", "bisect", "linear"});
  return names;
}

std::span<const std::string_view> searchDirectionNames() {
  static constexpr auto names = std::to_array<std::string_view>({"forward", "reverse"});
  return names;
}

std::span<const std::string_view> searchGoalNames() {
  static constexpr auto names = std::to_array<std::string_view>({"latency", "size"});
  return names;
}

std::span<const Precision> searchTargets() {
  using enum Precision;
  static constexpr std::array targets{Fp16, Bf16, Int8, Int8Weights, Int4Weights};
  return targets;
}

std::vector<Precision> fallbacksFrom(Precision target) {
  using enum Precision;
  switch (target) {
    case Fp16: return {Fp32, Bf16};  // for its range
    case Bf16: return {Fp32, Fp16};  // for its digits
    case Int8Weights: return {Fp32, Fp16, Bf16};
    case Int8:
    case Int4Weights: return {Fp32, Fp16, Bf16, Int8Weights};
    default: return {};
  }
}

std::optional<double> SearchTrial::cost(SearchGoal goal) const {
  if (goal == SearchGoal::Size) return static_cast<double>(bytes);
  return latency.transform([](const Timing& timing) { return timing.median; });
}

std::vector<std::size_t> paretoFront(std::span<const SearchTrial> trials, SearchGoal goal) {
  std::vector<std::pair<double, double>> points;
  points.reserve(trials.size());
  for (const SearchTrial& trial : trials) points.emplace_back(trial.cost(goal).value_or(NAN), trial.error);
  return paretoFront(points);
}

double SearchResult::errorWithAllLowered() const {
  double least = INFINITY;
  for (const SearchTrial& trial : trials) least = trial.kept == 0 ? std::min(least, trial.error) : least;
  return least;
}

std::string SearchResult::describe() const {
  if (!best) return "the search was stopped before its first trial";
  if (isMet) return formatted("{}: {}", describeKept(kept), verdict.describe());
  const std::string missed = wasStopped ? "the search was stopped before it met the budget"
                                        : formatted("the budget cannot be met by lowering to {}", nameOf(settings.to));
  const SearchTrial& closest = trials.at(*best);
  if (!std::isfinite(closest.error)) return missed + ": every trial gave NaNs or infinities";
  std::string text = formatted("{}. In the closest trial, {}, and {}", missed,
                               kept.empty() ? "all are lowered" : describeKept(kept), verdict.describe());
  const double whole = errorWithAllLowered();
  if (!kept.empty() && std::isfinite(whole))
    text += formatted(". With all lowered, the error is {}", formatNumber(whole));
  return text;
}

}  // namespace fusescope
