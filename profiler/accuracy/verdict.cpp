#include "profiler/accuracy/verdict.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <ranges>

#include "model/error.h"
#include "model/near_names.h"
#include "model/units.h"
#include "optimizer/precision/measures.h"
#include "profiler/accuracy/channels.h"
#include "profiler/accuracy/tallies.h"
#include "profiler/accuracy/tolerance.h"
#include "profiler/accuracy/vision.h"

namespace fusescope {
namespace {

using BoundsByMeasure = std::map<std::string, double>;

/// What is set for this output, or else for all.
template <class Setting>
std::optional<Setting> settingFor(const std::map<std::string, Setting>& settings, const std::string& output) {
  const auto found = settings.contains(output) ? settings.find(output) : settings.find("");
  return found == settings.end() ? std::nullopt : std::optional(found->second);
}

BoundsByMeasure boundsOn(const ErrorBudget& budget, const std::string& output) {
  BoundsByMeasure bounds;
  for (const auto& [measure, byOutput] : budget.bounds) {
    if (const std::optional<double> bound = settingFor(byOutput, output)) bounds[measure] = *bound;
  }
  return bounds.empty() ? BoundsByMeasure{{"max-error", defaultMaxError}} : bounds;
}

void requireBudgetedOutputs(const ErrorBudget& budget, std::span<const std::string> outputs) {
  const std::vector<std::string_view> names(outputs.begin(), outputs.end());
  const auto require = [&](const auto& byOutput) {
    for (const std::string& name : byOutput | std::views::keys) {
      if (!name.empty() && !std::ranges::contains(names, name))
        throw badInput("the budget names '{}', which is not an output{}", name, suggestion(name, names));
    }
  };
  std::ranges::for_each(budget.bounds | std::views::values, require);
  require(budget.statistics);
}

/// It grows as the error does, also for measures of which more is better.
double shareOfBound(const std::string& measure, double value, double bound) {
  if (measure == "sqnr") return std::pow(10, (bound - value) / 20);
  if (!budgetMeasureNamed(measure).isLeast) return shareOf(value, bound);
  if (bound < 1) return (1 - value) / (1 - bound);
  return value < 1 ? 2 - value : 0;  // any miss is over, and a search still sees how far
}

std::optional<std::string> maskedChannelsIn(const OutputVerdict& output) {
  constexpr double ruinous = 0.1;
  constexpr double hidden = 10;  // times the whole output's error
  const auto worst = std::ranges::max_element(output.channels, {}, &ChannelGroup::relative);
  if (worst == output.channels.end() || !std::isfinite(worst->relative) ||
      worst->relative < std::max(ruinous, hidden * output.difference.relative)) {
    return std::nullopt;
  }
  return formatted(
      "output '{0}' is off by {1} of its range in {2} of axis {3}, where it reaches only {4}; max-error ({5}) hides "
      "that, as it measures against {6}: add --budget \"{0}:channel-error=0.05\"",
      output.name, formatPercent(worst->relative), worst->describe(), output.channelAxis, formatNumber(worst->largest),
      formatNumber(output.difference.relative),
      formatNumber(std::ranges::max(output.channels, {}, &ChannelGroup::largest).largest));
}

}  // namespace

class BudgetCheck::Output {
 public:
  Output(const ErrorBudget& budget, const std::string& name)
      : m_name(name),
        m_bounds(boundsOn(budget, name)),
        m_tolerance(toleranceOf("atol"), toleranceOf("rtol"),
                    settingFor(budget.statistics, name).value_or("elemwise")) {
    for (const std::string& measure : m_bounds | std::views::keys) {
      if (const std::optional<int> count = topCountOf(measure)) m_tops.emplace(measure, *count);
    }
  }

  void add(const Reals& tested, const Reals& reference) {
    m_difference.add(tested, reference);
    m_tolerance.add(tested, reference);
    m_channels.add(tested, reference);
    for (TopTally& top : m_tops | std::views::values) top.add(tested, reference);
    if (m_bounds.contains("mask-iou")) m_masks.add(tested, reference);
    try {
      if (m_bounds.contains("boxes")) m_boxes.add(tested, reference);
    } catch (const Error& error) {
      throw badInput("the budget takes output '{}' for boxes: {}", m_name, error.what());
    }
  }

  [[nodiscard]] OutputVerdict verdict() const {
    auto [axis, groups] = m_channels.result();
    OutputVerdict output{.name = m_name,
                         .difference = m_difference.result(),
                         .atolNeeded = m_tolerance.atolNeeded(),
                         .rtolNeeded = m_tolerance.rtolNeeded(),
                         .channelAxis = axis,
                         .channels = std::move(groups)};
    for (const auto& [measure, bound] : m_bounds) {
      if (measure == "atol" || measure == "rtol") continue;
      const double value = valueOf(measure, output);
      output.checks.push_back({measure, value, bound, shareOfBound(measure, value, bound)});
    }
    if (output.checks.size() < m_bounds.size())
      output.checks.push_back({"tolerance", m_tolerance.factor(), 1, m_tolerance.factor()});

    // Only boxes may differ in number, and no measure excuses a NaN.
    for (BoundCheck& check : output.checks) {
      if (output.difference.notFinite > 0 || (output.difference.shapesDiffer && check.measure != "boxes"))
        check.share = std::numeric_limits<double>::infinity();
      output.share = std::max(output.share, check.share);
    }
    return output;
  }

 private:
  [[nodiscard]] double toleranceOf(const std::string& measure) const {
    return m_bounds.contains(measure) ? m_bounds.at(measure) : ToleranceTally::usual;
  }

  [[nodiscard]] double valueOf(const std::string& measure, const OutputVerdict& output) const {
    if (m_tops.contains(measure)) return m_tops.at(measure).agreement();
    if (measure == "cosine") return output.difference.cosine;
    if (measure == "sqnr") return output.difference.sqnr();
    if (measure == "mask-iou") return m_masks.iou();
    if (measure == "boxes") return m_boxes.matched();
    double error = output.difference.relative;
    if (measure == "channel-error") {
      for (const ChannelGroup& group : output.channels) error = std::max(error, group.relative);
    }
    return error;
  }

  std::string m_name;
  BoundsByMeasure m_bounds;
  ToleranceTally m_tolerance;
  DifferenceTally m_difference;
  ChannelTally m_channels;
  std::map<std::string, TopTally> m_tops;
  MaskTally m_masks;
  BoxTally m_boxes;
};

BudgetCheck::BudgetCheck(const ErrorBudget& budget, std::span<const std::string> outputs)
    : m_isStated(!budget.bounds.empty()) {
  requireBudgetedOutputs(budget, outputs);
  for (const std::string& name : outputs) m_outputs.emplace_back(budget, name);
}

BudgetCheck::~BudgetCheck() = default;

void BudgetCheck::add(std::span<const Tensor> tested, std::span<const Tensor> reference) {
  if (tested.size() != m_outputs.size() || reference.size() != m_outputs.size()) {
    throw internalError("{} outputs are to be compared, but the runs gave {} and {}", m_outputs.size(), tested.size(),
                        reference.size());
  }
  for (std::size_t place = 0; place < m_outputs.size(); ++place)
    m_outputs[place].add(Reals(tested[place]), Reals(reference[place]));
  ++m_samples;
}

Verdict BudgetCheck::verdict() const {
  Verdict verdict{.isStated = m_isStated, .samples = m_samples};
  for (const Output& each : m_outputs) {
    const OutputVerdict& output = verdict.outputs.emplace_back(each.verdict());
    verdict.share = std::max(verdict.share, output.share);
    if (std::ranges::contains(output.checks, "channel-error", &BoundCheck::measure)) continue;
    if (auto warning = maskedChannelsIn(output)) verdict.warnings.push_back(std::move(*warning));
  }
  return verdict;
}

std::string ChannelGroup::describe() const {
  return count == 1 ? formatted("channel {}", first) : formatted("channels {} to {}", first, first + count - 1);
}

std::string BoundCheck::describe() const {
  if (measure == "tolerance") return formatted("{} times the difference that atol and rtol allow", formatNumber(value));
  if (!budgetMeasureNamed(measure).isLeast) return formatted("{} {} (at most {})", measure, formatNumber(value), bound);
  return formatted("{} {:.6g} (at least {})", measure, value, bound);
}

double Verdict::maxError() const {
  double worst = 0;
  for (const OutputVerdict& output : outputs) worst = std::max(worst, output.difference.relative);
  return worst;
}

std::string Verdict::describe() const {
  if (outputs.empty()) return "there is no output";
  const OutputVerdict& worst = *std::ranges::max_element(outputs, {}, &OutputVerdict::share);
  const auto fault = [&] {
    if (worst.difference.notFinite > 0) return std::string("NaNs or infinities");
    if (worst.difference.shapesDiffer && std::isinf(worst.share)) return std::string("another shape, or other text");
    return std::ranges::max_element(worst.checks, {}, &BoundCheck::share)->describe();
  };
  return formatted("output '{}' has {}", worst.name, fault());
}

}  // namespace fusescope
