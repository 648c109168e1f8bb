#include "profiler/runs/run.h"

#include <algorithm>
#include <chrono>

#include "model/units.h"
#include "optimizer/onnxruntime/traced_plan.h"
#include "optimizer/options.h"
#include "profiler/remote/hosts.h"

namespace fusescope {
namespace {

std::string timeNow() {
  return formatted("{:%FT%TZ}", std::chrono::floor<std::chrono::seconds>(std::chrono::system_clock::now()));
}

std::string chosenName(const NodeChoice& node) { return node.name.empty() ? "#" + node.path.toString() : node.name; }

/// The switches and the choices of nodes, in words.
std::vector<std::string> fusionInWords(const Recipe& recipe) {
  const auto pattern = [](const std::string& name) { return name == "all" ? "fusion" : name; };
  std::vector<std::string> words;
  words.reserve(recipe.fusionOff.size() + recipe.fusionOn.size() + recipe.fusionOffAt.size() +
                recipe.boundaries.size() + recipe.running.pins.size());
  for (const std::string& name : recipe.fusionOff) words.push_back(pattern(name) + " off");
  for (const std::string& name : recipe.fusionOn) words.push_back(pattern(name) + " on");
  for (const auto& [name, node] : recipe.fusionOffAt) words.push_back(pattern(name) + " off at " + chosenName(node));
  for (const auto& [kind, node] : recipe.boundaries) words.push_back(kind + " after " + chosenName(node));
  for (const auto& [device, node] : recipe.running.pins)
    words.push_back(chosenName(node) + (device == "cpu" ? " on the CPU" : " on Vulkan"));
  return words;
}

/// "fp16, Softmax in fp32, 12 nodes in fp32"
std::vector<std::string> precisionInWords(const Layered& types) {
  std::vector<std::string> words;
  if (types.all != "own") words.push_back(types.all);
  for (const auto& [type, name] : types.byType) words.push_back(formatted("{} in {}", type, name));
  const auto isAlike = [](const auto& a, const auto& b) { return a.first == b.first; };
  for (const auto alike : types.byNode | std::views::chunk_by(isAlike)) {
    const auto& [name, node] = alike.front();
    const auto count = std::ranges::distance(alike);
    words.push_back(formatted("{} in {}", count == 1 ? chosenName(node) : counted(count, "node"), name));
  }
  return words;
}

}  // namespace

double Run::clusterMilliseconds() const {
  double sum = 0;
  for (const MeasuredCluster& cluster : clusters) sum += cluster.milliseconds;
  return sum;
}

std::string Run::device() const {
  const Running& running = recipe.running;
  const std::string place = machine.isRemote() ? " at " + machine.name : "";
  if (const DeviceInfo& used = deviceUse.device; !used.name.empty())
    return formatted("{}{}: {}{}", running.backend == used.backend ? "" : running.backend + " and ", used.backend,
                     used.label(), place);
  const std::string detail = running.backend == "onnxruntime" ? joined(running.providers, ", ", std::identity()) : "";
  return running.backend + (detail.empty() ? "" : ": " + detail) + place;
}

std::string Run::shapes() const {
  return joined(recipe.inputShapes, ", ",
                [](const auto& input) { return formatted("{} {}", input.first, toString(input.second)); });
}

bool Run::hasShapesOf(const Run& other) const {
  return std::ranges::is_permutation(recipe.inputShapes | std::views::values,
                                     other.recipe.inputShapes | std::views::values);
}

std::vector<MeasuredCluster> measuredClustersOf(const Profile& profile) {
  const Plan& plan = *profile.plan;
  std::vector<MeasuredCluster> clusters;
  for (const auto& [cluster, measured] : std::views::zip(plan.clusters, profile.clusters)) {
    clusters.push_back({cluster.name, cluster.summary, cluster.origins, measured.backend, cluster.implementation,
                        cluster.boundary, measured.milliseconds, cluster.repeats, cluster.macs, cluster.weightBytes,
                        cluster.ownBytes, ort::runsWhole(plan) ? std::nullopt : std::optional(cluster.liveBytes),
                        measured.fallback, cluster.precision, cluster.emulation});
  }
  return clusters;
}

Run runOf(const Profile& profile, Recipe recipe, SampleChoice samples, std::string modelHash) {
  const Plan& plan = *profile.plan;
  DeviceUse deviceUse = profile.deviceUse;
  deviceUse.device.properties.clear();
  return {.time = timeNow(),
          .machine = hostOf(recipe.running).machine,
          .modelHash = std::move(modelHash),
          .recipe = std::move(recipe),
          .samples = std::move(samples),
          .threads = plan.target.threads,
          .latency = profile.latency,
          .compileMilliseconds = profile.compileMilliseconds,
          .activationBytes = ort::runsWhole(plan) ? std::nullopt : std::optional(plan.activationBytes),
          .weightBytes = plan.weightBytes,
          .clusters = measuredClustersOf(profile),
          .deviceUse = std::move(deviceUse),
          .trace = {.transfers = profile.trace.transfers, .hostMilliseconds = profile.trace.hostMilliseconds},
          .residentBytes = profile.residentBytes};
}

std::vector<OptionChange> changesBetween(const Recipe& before, const Recipe& after) {
  std::vector<OptionChange> changes;
  for (const Option& option : options()) {
    if (option.get(before) != option.get(after))
      changes.push_back({std::string(option.name), option.text(before), option.text(after)});
  }
  return changes;
}

std::vector<OptionChange> briefChangesBetween(const Recipe& before, const Recipe& after) {
  std::vector<OptionChange> changes = changesBetween(before, after);
  for (OptionChange& change : changes) {
    const Option& option = *findOption(change.name);
    const auto brief = [&](const Recipe& recipe) {
      constexpr std::size_t mostItems = 8;
      const Option::Items items = option.get(recipe);
      if (items.size() <= mostItems) return option.text(recipe);
      return formatted("{} and {} more", items.front(), formatInteger(std::ssize(items) - 1));
    };
    change = {change.name, brief(before), brief(after)};
  }
  return changes;
}

std::string describeChoices(const Run& run) {
  Recipe plain{.inputShapes = run.recipe.inputShapes};
  plain.running.backend = run.recipe.running.backend;
  plain.running.device = run.recipe.running.device;
  plain.running.remote = run.recipe.running.remote;
  plain.running.providers = run.recipe.running.providers;
  plain.debugging.log = run.recipe.debugging.log;
  plain.running.pins = run.recipe.running.pins;
  plain.fusionOff = run.recipe.fusionOff;
  plain.fusionOn = run.recipe.fusionOn;
  plain.fusionOffAt = run.recipe.fusionOffAt;
  plain.boundaries = run.recipe.boundaries;
  plain.precisions.types = run.recipe.precisions.types;
  plain.precisions.calibration.ranges = run.recipe.precisions.calibration.ranges;
  plain.precisions.calibration.samples = run.recipe.precisions.calibration.samples;
  plain.tuning.choices = run.recipe.tuning.choices;
  std::vector<std::string> words = precisionInWords(plain.precisions.types);
  words.append_range(fusionInWords(run.recipe));
  if (!plain.tuning.choices.empty()) words.push_back(counted(std::ssize(plain.tuning.choices), "tuned choice"));
  for (const OptionChange& change : briefChangesBetween(plain, run.recipe))
    words.push_back(change.name + "=" + change.after);
  return words.empty() ? "defaults" : joined(words, ", ", std::identity());
}

}  // namespace fusescope
