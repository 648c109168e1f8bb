#include "profiler/compare.h"

#include <algorithm>
#include <array>

#include "profiler/inputs.h"

namespace fusescope {
namespace {

/// For each of `ours`, its place among `theirs`: by name, or else the same place; or `none`.
std::vector<int> counterparts(const Graph& ourGraph, const std::vector<ValueId>& ours, const Graph& theirGraph,
                              const std::vector<ValueId>& theirs) {
  std::map<std::string_view, int> placeByName;
  for (int place = 0; place < std::ssize(theirs); ++place) placeByName[theirGraph.values[theirs[place]].name] = place;
  std::vector<int> places(ours.size(), none);
  for (std::size_t place = 0; place < ours.size(); ++place) {
    const auto found = placeByName.find(ourGraph.values[ours[place]].name);
    if (found != placeByName.end()) places[place] = found->second;
  }
  // What is left over pairs up by place, as renaming leaves the order alone.
  for (int place = 0; place < std::min(std::ssize(ours), std::ssize(theirs)); ++place) {
    if (places[place] == none && ours.size() == theirs.size() && !std::ranges::contains(places, place)) {
      places[place] = place;
    }
  }
  return places;
}

void runBoth(Worker& worker, const CompareRequest& request, const Monitor& monitor, Comparison& comparison) {
  const Graph& a = *request.a.model.graph;
  const Graph& b = *request.b.model.graph;
  Recipe recipe = request.recipe;
  recipe.edits = {};
  std::vector<Tensor> inputsOfA = request.sample;
  if (inputsOfA.empty()) inputsOfA = usualInputs(request.a.model, recipe);
  recipe.inputShapes.clear();  // the inputs have them now, and B's may have other names
  recipe.shaping = {};

  std::vector<Tensor> inputsOfB;
  for (const int place : counterparts(b, b.inputs, a, a.inputs)) {
    if (place == none) throw badInput("A has no input like B's '{}'", b.values[b.inputs[inputsOfB.size()]].name);
    inputsOfB.push_back(inputsOfA.at(place));
  }
  const std::array jobs{makeJob(request.a.file, request.a.model, recipe, inputsOfA, monitor.stop),
                        makeJob(request.b.file, request.b.model, recipe, inputsOfB, monitor.stop)};
  const auto [outputsOfA, firstRun] = worker.run(jobs[0], monitor);
  const std::vector<Tensor> outputsOfB = worker.run(jobs[1], monitor).outputs;
  const std::vector<Timing> latencies = worker.race(jobs, request.effort, monitor);

  const std::vector<int> places = counterparts(a, a.outputs, b, b.outputs);
  for (std::size_t place = 0; place < places.size(); ++place) {
    if (places[place] == none) continue;
    comparison.outputs.push_back(
        {a.values[a.outputs[place]].name, deviationOf(outputsOfB.at(places[place]), outputsOfA.at(place))});
  }
  comparison.speed = {latencies.at(0), latencies.at(1), firstRun.device()};
}

}  // namespace

std::string Comparison::Speed::verdict() const {
  if (!a.differsFrom(b)) return "The difference is inside the noise";
  if (b.median < a.median) return formatted("B is {:.2f}× as fast as A", a.median / b.median);
  return formatted("B takes {:.2f}× as long as A", b.median / a.median);
}

Comparison compareModels(Worker& worker, const CompareRequest& request, const Monitor& monitor) {
  monitor.report({"Comparing"});
  Comparison comparison{.diff = diffModels(request.a.model, request.b.model, monitor.stop)};
  try {
    if (request.run) runBoth(worker, request, monitor, comparison);
  } catch (const Error& error) {
    if (error.isInterruption()) throw;
    comparison.whyNotRun = error.what();
  }
  return comparison;
}

}  // namespace fusescope
