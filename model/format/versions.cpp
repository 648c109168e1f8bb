#include "model/format/versions.h"

#include <algorithm>
#include <array>
#include <set>

#include "model/format/protos.h"

namespace fusescope::format {
namespace {

using Callee = std::pair<std::string, std::string>;  // domain and name

void addCallees(const Graph& graph, std::set<Callee>& callees) {
  for (const Node& node : graph.nodes) {
    callees.emplace(node.domain, node.op);
    for (const GraphPtr& body : node.bodies()) addCallees(*body, callees);
  }
}

template <class Message>
Message parsed(const Unparsed& unparsed) {
  Message message;
  std::ignore = message.ParseFromString(unparsed.bytes);  // it was a part of a message that parsed
  return message;
}

/// The IR version that came out with an opset.
std::int64_t versionOfOpset(std::int64_t opset) {
  static constexpr auto firstOpsets = std::to_array({10, 11, 12, 15, 19, 21, 23, 24, 25});  // of version 5, 6, ...
  return 4 + std::ranges::count_if(firstOpsets, [&](int first) { return first <= opset; });
}

std::int64_t versionOfType(const TensorType& type) {
  using enum ElementType;
  static constexpr auto firstTypes =
      std::to_array({Float8E4M3FN, UInt4, Float4E2M1, Float8E8M0, UInt2});  // of 9, 10, ...
  const auto newer = std::ranges::count_if(firstTypes, [&](ElementType first) { return first <= type.element; });
  return newer > 0 || !type.containers.empty() ? 8 + newer : 4;
}

std::int64_t versionOfGraph(const Graph& graph) {
  constexpr std::int64_t withMetadata = 10;
  constexpr std::int64_t withDevices = 11;
  const auto rest = parsed<onnx::GraphProto>(graph.unparsed);
  std::int64_t version = rest.metadata_props_size() > 0            ? withMetadata
                         : rest.quantization_annotation_size() > 0 ? 5
                                                                   : 4;
  for (const Value& value : graph.values) version = std::max(version, versionOfType(value.type));
  for (const Node& node : graph.nodes) {
    const auto more = parsed<onnx::NodeProto>(node.unparsed);
    if (!node.metadata.empty() || more.has_overload()) version = std::max(version, withMetadata);
    if (more.device_configurations_size() > 0) version = std::max(version, withDevices);
    for (const GraphPtr& body : node.bodies()) version = std::max(version, versionOfGraph(*body));
  }
  return version;
}

}  // namespace

void dropUnusedFunctions(Model& model) {
  auto rest = parsed<onnx::ModelProto>(model.unparsed);
  if (rest.functions().empty()) return;
  std::set<Callee> callees;
  addCallees(*model.graph, callees);
  const auto isCalled = [&](const auto& function) {
    return callees.contains({domainOf(function.domain()), function.name()});
  };
  if (std::ranges::any_of(rest.functions(), isCalled)) return;

  const auto isInUse = [&](const std::string& domain) {
    return std::ranges::contains(callees, domain, &Callee::first);
  };
  for (const onnx::FunctionProto& function : rest.functions()) {
    for (const auto& opset : function.opset_import()) {
      if (isInUse(domainOf(opset.domain()))) model.opsets.try_emplace(domainOf(opset.domain()), opset.version());
    }
    const std::string domain = domainOf(function.domain());
    if (!domain.empty() && !isInUse(domain)) model.opsets.erase(domain);
  }
  rest.clear_functions();
  model.unparsed.bytes = rest.SerializeAsString();
}

void allowUnlistedWeights(Model& model) {
  constexpr int firstWithUnlistedWeights = 4;
  if (model.irVersion >= firstWithUnlistedWeights) return;
  model.irVersion = firstWithUnlistedWeights;
  Graph graph = *model.graph;
  for (Value& value : graph.values) value.listedAsInput = false;
  model.graph = std::make_shared<const Graph>(std::move(graph));
}

std::int64_t lowestIrVersion(const Model& model) {
  const auto rest = parsed<onnx::ModelProto>(model.unparsed);
  const bool hasMore =
      rest.functions_size() + rest.training_info_size() + rest.configuration_size() > 0 ||
      std::ranges::any_of(model.opsets, [](const auto& opset) { return opset.first.starts_with("ai.onnx."); });
  return std::max({versionOfOpset(model.opset()), versionOfGraph(*model.graph), hasMore ? model.irVersion : 0});
}

}  // namespace fusescope::format
