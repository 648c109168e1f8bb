#include "optimizer/importers/names.h"

#include <array>
#include <ranges>

#include "model/format/schemas.h"
#include "model/near_names.h"
#include "model/ops/operator.h"
#include "optimizer/input_options.h"
#include "optimizer/node_choices.h"
#include "optimizer/option_values.h"
#include "optimizer/precision/choices.h"

namespace fusescope::importing {
namespace {

/// ATC's types, less the `D`, `V2` or `V3` that it ends variants with, where ONNX has another name for them.
constexpr auto vendorTypes = std::to_array<std::pair<std::string_view, std::string_view>>({
    {"Conv2D", "Conv"},
    {"Conv3D", "Conv"},
    {"DepthwiseConv2D", "Conv"},
    {"Conv2DTranspose", "ConvTranspose"},
    {"Conv3DTranspose", "ConvTranspose"},
    {"Deconvolution", "ConvTranspose"},
    {"MatMulV2", "MatMul,Gemm"},
    {"MatMulV3", "MatMul,Gemm"},
    {"BatchMatMul", "MatMul"},
    {"FullyConnection", "Gemm"},
    {"LayerNorm", "LayerNormalization"},
    {"BatchNorm", "BatchNormalization"},
    {"BNInference", "BatchNormalization"},
    {"BNInfer", "BatchNormalization"},
    {"InstanceNorm", "InstanceNormalization"},
    {"GroupNorm", "GroupNormalization"},
    {"RmsNorm", "RMSNormalization"},
    {"Pooling", "MaxPool,AveragePool,GlobalMaxPool,GlobalAveragePool"},
    {"AvgPool", "AveragePool"},
    {"RealDiv", "Div"},
    {"BiasAdd", "Add"},
    {"AddN", "Sum"},
    {"Maximum", "Max"},
    {"Minimum", "Min"},
    {"Select", "Where"},
    {"ClipByValue", "Clip"},
    {"Relu6", "Clip"},
    {"StridedSlice", "Slice"},
    {"SplitV", "Split"},
    {"ResizeBilinear", "Resize"},
    {"ResizeNearestNeighbor", "Resize"},
    {"DynamicRNN", "LSTM"},
    {"DynamicGRU", "GRU"},
});

/// By the normalized name.
const std::map<std::string, std::string_view>& operatorsByType() {
  static const std::vector<format::StandardOperator> standard = format::standardOperators();
  static const auto all = [] {
    std::map<std::string, std::string_view> types;
    for (const format::StandardOperator& op : standard) types.emplace(spelling::normalized(op.name), op.name);
    for (const ops::Operator& op : ops::allOperators()) types.emplace(spelling::normalized(op.name), op.name);
    for (const auto& [theirs, ours] : vendorTypes) types.emplace(spelling::normalized(theirs), ours);
    return types;
  }();
  return all;
}

}  // namespace

std::vector<std::string> operatorsFor(std::string_view type) {
  const std::string name = spelling::normalized(type);
  for (const std::string_view ending : {"", "d", "v2", "v3", "v2d", "v3d"}) {
    if (!name.ends_with(ending)) continue;
    const auto found = operatorsByType().find(name.substr(0, name.size() - ending.size()));
    if (found == operatorsByType().end()) continue;
    const std::vector<std::string_view> operators = spelling::partsOf(found->second, ',');
    return {operators.begin(), operators.end()};
  }
  return {};
}

std::vector<std::string> operatorsFor(std::string_view type, const Import& import) {
  std::vector<std::string> operators = operatorsFor(type);
  if (!operators.empty()) return operators;
  import.warn("'{}' stands for no operator of ONNX's, so it is ignored{}", type, typeSuggestion(type));
  return {};
}

std::string typeSuggestion(std::string_view type) {
  std::set<std::string_view> known(std::from_range, vendorTypes | std::views::keys);
  for (const ops::Operator& op : ops::allOperators()) known.insert(op.name);
  return suggestion(type, std::vector(known.begin(), known.end()));
}

ElementType elementTypeFor(std::string_view word) {
  using enum ElementType;
  static const std::map<std::string_view, ElementType> types{
      {"bool", Bool},      {"int8", Int8},       {"int16", Int16},   {"int32", Int32},       {"int64", Int64},
      {"uint8", UInt8},    {"uint16", UInt16},   {"uint32", UInt32}, {"uint64", UInt64},     {"float16", Float16},
      {"half", Float16},   {"fp16", Float16},    {"float", Float32}, {"float32", Float32},   {"fp32", Float32},
      {"double", Float64}, {"float64", Float64}, {"fp64", Float64},  {"bfloat16", BFloat16}, {"bf16", BFloat16}};
  const std::vector<std::string_view> names(std::from_range, types | std::views::keys);
  return types.at(spelling::choiceFrom(word, names));
}

std::optional<std::string_view> typeNamedBy(std::string_view text) {
  const std::size_t colons = text.find("::");
  if (colons == std::string_view::npos || spelling::normalized(text.substr(0, colons)) != "optype") return {};
  return spelling::trimmed(text.substr(colons + 2));
}

void NodeNames::add(const Graph& graph) {
  for (const Node& node : graph.nodes) {
    m_operators.insert(node.op);
    if (!node.origins.empty()) m_paths[nameForChoosing(graph, node)].push_back(node.origins[0]);
    for (const GraphPtr& body : node.bodies()) add(*body);
  }
}

std::vector<NodePath> NodeNames::find(std::string_view name) const {
  auto found = m_paths.find(name);
  if (const std::size_t slash = name.rfind('/');
      found == m_paths.end() && slash != std::string_view::npos && !operatorsFor(name.substr(slash + 1)).empty()) {
    found = m_paths.find(name.substr(0, slash));
  }
  return found == m_paths.end() ? std::vector<NodePath>() : found->second;
}

std::vector<NodePath> NodeNames::require(std::string_view name) const {
  std::vector<NodePath> paths = find(name);
  if (paths.empty()) throw badInput("{}", lackOf(name));
  return paths;
}

std::string NodeNames::lackOf(std::string_view name) const {
  const std::vector<std::string_view> names(std::from_range, m_paths | std::views::keys);
  return formatted("the model has no node '{}'{}", name, suggestion(name, names));
}

void adopt(NodeChoices& choices, const ChoicesByPath& imported, const Import& import) {
  if (imported.empty()) return;
  import.recipe = withNodesLocated(import.recipe, import.model());
  std::map<std::string, std::vector<NodePath>> nodes;
  for (const auto& [path, what] : imported) nodes[what].push_back(path);
  for (const auto& [what, paths] : nodes) chooseFor(choices, what, import.model(), paths);
}

}  // namespace fusescope::importing
