#include "profiler/runs/run_log.h"

#include <algorithm>

namespace fusescope {
namespace {

/// A pin that brings in a device, or takes the last cluster off it, is a choice whose cost is to be seen.
bool shareBackEnd(const Run& a, const Run& b) {
  const auto remoteOf = [](const Run& run) { return run.machine.isRemote() ? run.machine.id : ""; };
  if (remoteOf(a) != remoteOf(b)) return false;
  const std::string& backend = a.recipe.running.backend;
  const bool differInUse = a.deviceUse.device.name.empty() != b.deviceUse.device.name.empty();
  return a.device() == b.device() || (backend == b.recipe.running.backend && differInUse);
}

}  // namespace

RunPtr RunLog::add(Run run) {
  run.number = runs.empty() ? 1 : runs.back()->number + 1;
  return runs.emplace_back(std::make_shared<const Run>(std::move(run)));
}

void RunLog::replace(Run run) {
  const auto place = std::ranges::find(runs, at(run.number));
  *place = std::make_shared<const Run>(std::move(run));
}

void RunLog::remove(int number) {
  std::erase(runs, at(number));
  std::erase_if(pins, [number](const auto& pin) { return pin.second == number; });
}

RunPtr RunLog::find(int number) const {
  const auto found = std::ranges::find(runs, number, &Run::number);
  return found == runs.end() ? nullptr : *found;
}

RunPtr RunLog::at(int number) const {
  if (RunPtr run = find(number)) return run;
  if (runs.empty()) throw badInput("there is no run {}, nor any other", number);
  throw badInput("there is no run {}; the first is {} and the last is {}", number, runs.front()->number,
                 runs.back()->number);
}

void RunLog::pin(int number) { pins[Machine::host().id] = at(number)->number; }

void RunLog::unpin() { pins.erase(Machine::host().id); }

RunPtr RunLog::pinned() const {
  const auto pin = pins.find(Machine::host().id);
  return pin == pins.end() ? nullptr : find(pin->second);
}

RunPtr RunLog::baselineFor(const Run& run) const {
  if (RunPtr chosen = pinned()) return chosen;
  const auto first = std::ranges::find_if(runs, [&](const RunPtr& other) {
    return !other->machine.isForeign() && other->modelHash == run.modelHash && shareBackEnd(*other, run) &&
           other->recipe.inputShapes == run.recipe.inputShapes && other->recipe.edits == run.recipe.edits;
  });
  return first == runs.end() ? nullptr : *first;
}

void RunLog::carryOver(const Rematch& rematch) {
  for (RunPtr& place : runs) {
    Run run = *place;
    for (MeasuredCluster& cluster : run.clusters) cluster.nodes = rematch.carried(cluster.nodes);
    place = std::make_shared<const Run>(std::move(run));
  }
}

std::vector<std::string> labelsOf(const Run& run, const std::string& modelHash) {
  std::vector<std::string> labels;
  if (run.machine.isForeign()) labels.push_back("foreign: on " + run.machine.label());
  if (run.modelHash != modelHash) labels.emplace_back("another export");
  return labels;
}

}  // namespace fusescope
