#include "profiler/explain/explanation.h"

#include <nlohmann/json.hpp>

#include "profiler/shell.h"

namespace fusescope {
namespace {

Json jsonOfRoofline(const Roofline& roofline) {
  const Roof& roof = roofline.roof;
  Json json{{"device", roof.device},       {"peak_gflops", roof.peaks},
            {"bandwidths", Json::array()}, {"subnormal_slowdown", roof.subnormalSlowdown},
            {"share", roofline.share()},   {"memory_bound_share", roofline.memoryBoundShare()},
            {"points", Json::array()}};
  for (const Roof::Level& level : roof.levels)
    json["bandwidths"].push_back({{"bytes", level.bytes}, {"gb_per_s", level.gigabytesPerSecond}});
  for (const Roofline::Point& point : roofline.points) {
    json["points"].push_back({{"cluster", point.cluster},
                              {"operations", point.operations},
                              {"bytes", point.bytes},
                              {"gflops", point.gigaflops()},
                              {"share", point.share()},
                              {"bound", point.bound()}});
  }
  return json;
}

}  // namespace

std::string_view whyNoExplanation(const Job& job) {
  if (job.recipe.running.backend != "onnxruntime") return {};
  return "the roofline and the advice are for our own back ends, as ONNX Runtime does not say what its kernels read";
}

Explanation explain(Worker& worker, const Job& job, const Model& model, const Profile& profile, Groundwork known,
                    const Monitor& monitor) {
  if (const std::string_view why = whyNoExplanation(job); !why.empty()) throw badInput("{}", why);
  Roofline roofline = Roofline::of(profile, measureRoof(worker, job, *profile.plan, std::move(known.roof), monitor));
  std::vector<Finding> advice = adviceOn(job, model, profile, roofline, known.subnormals, monitor.stop);
  return {profile.plan, profile.clusterMilliseconds(), std::move(roofline), std::move(advice),
          std::move(known.subnormals)};
}

std::string remedyFlagsOf(const Finding& finding, const Recipe& recipe) {
  return finding.apply ? flagsBetween(recipe, finding.apply(recipe)) : "";
}

std::string describeWhere(const Finding& finding, const Plan& plan) {
  const Cluster& first = plan.clusters.at(finding.clusters.at(0));
  const std::size_t others = finding.clusters.size() - 1;
  return formatted("{} '{}'{}", first.summary, first.name, others > 0 ? formatted(" and {} more", others) : "");
}

Json jsonOf(const Explanation& explanation, const Recipe& recipe) {
  Json advice = Json::array();
  for (const Finding& finding : explanation.advice) {
    advice.push_back({{"kind", finding.kind},
                      {"title", finding.title},
                      {"advice", finding.advice},
                      {"estimated_saving_ms", finding.saving},
                      {"clusters", finding.clusters},
                      {"remedy", finding.remedy},
                      {"remedy_flags", remedyFlagsOf(finding, recipe)}});
  }
  return {{"roofline", jsonOfRoofline(explanation.roofline)}, {"advice", std::move(advice)}};
}

}  // namespace fusescope
