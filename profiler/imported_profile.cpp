#include "profiler/imported_profile.h"

#include <algorithm>

#include "model/cost.h"
#include "model/units.h"
#include "optimizer/onnxruntime/traced_plan.h"

namespace fusescope {
namespace {

std::vector<std::string> warningsAbout(const ort::Trace& trace, const ort::TracedClusters& traced) {
  std::vector<std::string> warnings;
  if (trace.isCold) warnings.emplace_back("it holds one run, so its times include warming up");
  if (trace.onlyLaunches) {
    warnings.emplace_back("it has no times from the GPU itself, so these are the times to launch each node");
  }
  if (!std::ranges::contains(traced.evidence, ort::Evidence::Name)) {
    warnings.emplace_back("none of its names is in this model, so it may be of another");
  }
  return warnings;
}

}  // namespace

std::string ImportedProfile::describePlacement() const {
  const double total = namedMilliseconds + guessedMilliseconds + unplacedMilliseconds;
  const auto share = [&](double milliseconds) { return formatPercent(total > 0 ? milliseconds / total : 0); };
  std::string text = formatted("{} of the time is placed by name", share(namedMilliseconds));
  if (guessedMilliseconds > 0) text += formatted(" and {} by structure", share(guessedMilliseconds));
  if (unplacedMilliseconds > 0) {
    text += formatted("; {} ({}) could not be placed", formatMilliseconds(unplacedMilliseconds),
                      share(unplacedMilliseconds));
  }
  return text;
}

ImportedProfile importProfile(const std::filesystem::path& file, const Model& model) {
  const ort::Trace trace = ort::readTrace(file);
  if (trace.steps.empty()) throw badInput("'{}' has no times of nodes", file.string());
  ort::TracedClusters traced = ort::clustersOf(trace, model, nullptr);
  if (std::ranges::all_of(traced.evidence, [](ort::Evidence each) { return each == ort::Evidence::None; })) {
    throw badInput("'{}' is a profile of another model: none of its nodes, such as {} '{}', fits this one",
                   file.string(), trace.steps[0].op, trace.steps[0].name);
  }

  ImportedProfile imported{.warnings = warningsAbout(trace, traced)};
  if (!trace.latencies.empty()) imported.profile.latency = Timing::of(trace.latencies);
  for (std::size_t i = 0; i < trace.steps.size(); ++i) {
    const ort::Trace::Step& step = trace.steps[i];
    const double milliseconds = Timing::of(step.milliseconds).median;
    imported.profile.clusters.push_back({milliseconds, "onnxruntime"});
    (traced.evidence[i] == ort::Evidence::Name        ? imported.namedMilliseconds
     : traced.evidence[i] == ort::Evidence::Structure ? imported.guessedMilliseconds
                                                      : imported.unplacedMilliseconds) += milliseconds;
    if (!step.provider.empty() && !std::ranges::contains(imported.providers, step.provider)) {
      imported.providers.push_back(step.provider);
    }
  }
  imported.profile.plan = std::make_shared<const Plan>(
      Plan{.model = model, .clusters = std::move(traced.clusters), .weightBytes = costOf(model).weightBytes});
  return imported;
}

}  // namespace fusescope
