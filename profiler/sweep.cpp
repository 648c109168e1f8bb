#include "profiler/sweep.h"

#include <algorithm>

#include "optimizer/rewrite/rewrite.h"
#include "profiler/dimensions.h"

namespace fusescope {
namespace {

std::vector<Tensor> sampleWithShapes(const std::vector<Sample>& samples, const Graph& graph,
                                     const InputShapes& shapes) {
  const auto fits = [&](const Tensor& tensor, ValueId input) {
    return tensor.container() || shapes.at(graph.values[input].name) == tensor.extents();
  };
  const auto found = std::ranges::find_if(
      samples, [&](const Sample& sample) { return std::ranges::equal(sample.inputs, graph.inputs, fits); });
  return found == samples.end() ? std::vector<Tensor>() : found->inputs;
}

template <class Work>
void blamingProfile(const SweepPoint& point, Work work) {
  try {
    work();
  } catch (const Error& error) {
    throw Error(error.kind(), formatted("with {}: {}", point.label(), error.what()), error.node());
  }
}

}  // namespace

std::string SweepPoint::label() const { return labelOf(sizes); }

std::vector<SweepPoint> sweepPointsOf(const SweepRequest& request) {
  const Model edited = applyEdits(request.model, request.recipe.edits);
  std::vector<SweepPoint> points;
  for (const ShapeProfile& profile : request.recipe.shaping.profiles) {
    SweepPoint& point = points.emplace_back(namedProfile(edited, request.recipe.shaping, profile));
    point.job.recipe = request.recipe;
    blamingProfile(point, [&] { point.job.recipe.inputShapes = shapesOf(edited, request.recipe, profile); });
    point.job.inputs = sampleWithShapes(request.samples, *edited.graph, point.job.recipe.inputShapes);
  }
  return points;
}

std::vector<SweepPoint> sweepShapes(Worker& worker, const SweepRequest& request, const Monitor& monitor) {
  // All shapes are worked out first, so that a mistake in the last profile costs no measurement.
  std::vector<SweepPoint> points = sweepPointsOf(request);
  std::size_t done = 0;
  try {
    for (SweepPoint& point : points) {
      monitor.report({"Measuring " + point.label(), done, points.size()});
      blamingProfile(point, [&] {
        point.job = makeJob(request.file, request.model, point.job.recipe, point.job.inputs, monitor.stop);
        point.profile = worker.profile(point.job, request.effort, {monitor.stop});
      });
      ++done;
    }
  } catch (const Error& error) {
    if (done == 0 || error.kind() != Error::Kind::LostLink) throw;
    points.resize(done);
    points.back().lostLink = error.what();
  }
  return points;
}

}  // namespace fusescope
