#include "profiler/accuracy/report_json.h"

#include <nlohmann/json.hpp>

#include "optimizer/precision/choices.h"
#include "profiler/runs/run_json.h"

namespace fusescope {
namespace {

Json jsonOfDifference(const Difference& difference) {
  return {{"max_error", difference.relative},
          {"max_absolute", difference.absolute},
          {"mean_absolute", difference.meanAbsolute},
          {"cosine", difference.cosine},
          {"sqnr_db", difference.sqnr()},
          {"top1", difference.top1},
          {"top5", difference.top5},
          {"not_finite", difference.notFinite},
          {"shapes_differ", difference.shapesDiffer}};
}

Json jsonOfOutput(const OutputVerdict& output) {
  Json json{{"name", output.name}, {"budget_share", output.share}};
  json.update(jsonOfDifference(output.difference));
  json.update({{"atol_needed", output.atolNeeded},
               {"rtol_needed", output.rtolNeeded},
               {"checks", Json::array()},
               {"channel_axis", output.channels.empty() ? Json() : Json(output.channelAxis)},
               {"channels", Json::array()}});
  for (const auto& [measure, value, bound, share] : output.checks)
    json["checks"].push_back({{"measure", measure}, {"value", value}, {"bound", bound}, {"budget_share", share}});
  for (const auto& [first, count, largest, absolute, relative] : output.channels) {
    json["channels"].push_back({{"first", first},
                                {"count", count},
                                {"largest", largest},
                                {"max_absolute", absolute},
                                {"max_error", relative}});
  }
  return json;
}

void addOriginals(Json& json, std::span<const NodePath> nodes, const NodeOutline& outline) {
  json.update({{"nodes", jsonOfNames(nodes, outline)}, {"node_paths", jsonOf(nodes)}});
}

Json jsonOfTensor(const TensorAccuracy& tensor, const NodeOutline& outline) {
  const auto& [least, most, reference, tested] = tensor.histograms;
  Json json{{"name", tensor.name},
            {"place", tensor.place},
            {"type", nameOf(tensor.type)},
            {"precision", nameOf(tensor.precision)},
            {"is_output", tensor.isOutput},
            {"accumulated", jsonOfDifference(tensor.accumulated)},
            {"added", tensor.added ? jsonOfDifference(*tensor.added) : Json()},
            {"largest", tensor.largest},
            {"headroom", tensor.headroom()},
            {"headroom_in_fp16", tensor.headroomInFp16()},
            {"histograms", {{"least", least}, {"most", most}, {"reference", reference}, {"tested", tested}}}};
  addOriginals(json, tensor.nodes, outline);
  return json;
}

}  // namespace

Json jsonOf(const Verdict& verdict) {
  Json json{{"passes", verdict.passes()},
            {"budget_share", verdict.share},
            {"max_error", verdict.maxError()},
            {"samples", verdict.samples},
            {"outputs", Json::array()}};
  for (const OutputVerdict& output : verdict.outputs) json["outputs"].push_back(jsonOfOutput(output));
  return json;
}

Json jsonOf(const AccuracyReport& report, const NodeOutline& outline) {
  Json json{
      {"reference", report.reference}, {"tested", report.tested}, {"generated_inputs", report.inputsAreGenerated}};
  json.update(jsonOf(report.verdict));
  json.update({{"first_overflow", nullptr}, {"warnings", report.warnings}, {"tensors", Json::array()}});
  if (const std::optional<Overflow>& overflow = report.firstOverflow) {
    json["first_overflow"] = {
        {"tensor", overflow->tensor}, {"sample", overflow->sample + 1}, {"description", overflow->description}};
    addOriginals(json["first_overflow"], overflow->nodes, outline);
  }
  for (const TensorAccuracy& tensor : report.tensors) json["tensors"].push_back(jsonOfTensor(tensor, outline));
  return json;
}

}  // namespace fusescope
