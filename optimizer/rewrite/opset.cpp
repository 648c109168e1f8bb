#include "optimizer/rewrite/opset.h"

#include <algorithm>
#include <array>

#include "model/inference.h"
#include "model/numeric.h"
#include "optimizer/rewrite/respelling.h"

namespace fusescope::rewriting {
namespace {

constexpr int oldestConvertible = 7;

/// One node on its way through the opsets.
struct Conversion {
  const Scope& scope;
  Replacement result;
  Node node;                 ///< as converted so far
  bool isFlattened = false;  ///< it works on its input as a matrix, so its result must get the input's shape back

  void setInput(std::size_t slot, ValueId value) {
    if (node.inputs.size() <= slot) node.inputs.resize(slot + 1, none);
    node.inputs[slot] = value;
  }

  void moveList(std::string_view attribute, std::size_t slot) {
    const auto* list = node.find<Extents>(attribute);
    if (list && !list->empty()) setInput(slot, result.list(attribute, *list));
    dropAttribute(node, attribute);
  }

  /// False if the type of the first input, which the number must have, is unknown.
  bool moveNumber(std::string_view attribute, std::size_t slot) {
    const auto* number = node.find<float>(attribute);
    const ElementType type = scope.element(node.inputs[0]);
    if (!number) return true;
    if (!isNumeric(type)) return false;
    setInput(slot, result.weight(std::string(attribute), tensorOfReals(type, {}, std::vector<double>{*number})));
    dropAttribute(node, attribute);
    return true;
  }

  void moveInteger(std::string_view attribute, std::size_t slot, std::int64_t otherwise, const Extents& extents) {
    const Extents value{node.attribute(attribute, otherwise)};
    setInput(slot, result.weight(std::string(attribute), Tensor::ofIntegers(extents, value)));
    dropAttribute(node, attribute);
  }
};

/// An opset at which the spelling or meaning of some operators changed. Other new versions only allow more.
struct Change {
  std::string_view ops;
  int opset = 0;
  /// Returns false if the node has no equal there.
  bool (*convert)(Conversion& c) = nullptr;
};

bool never(Conversion& /*c*/) { return false; }

bool axesToInput(Conversion& c) {
  c.moveList("axes", 1);
  return true;
}

bool splitToInput(Conversion& c) {
  c.moveList("split", 1);
  return true;
}

bool countEqualParts(Conversion& c) {
  if (c.node.input(1) == none) setAttribute(c.node, "num_outputs", std::int64_t{std::ssize(c.node.outputs)});
  return true;
}

bool boundsToInputs(Conversion& c) {
  c.moveList("starts", 1);
  c.moveList("ends", 2);
  c.moveList("axes", 3);
  return c.node.input(1) != none;
}

bool countToInput(Conversion& c) {
  c.moveInteger("k", 1, 1, {1});
  return true;
}

bool limitsToInputs(Conversion& c) { return c.moveNumber("min", 1) && c.moveNumber("max", 2); }

bool padsToInputs(Conversion& c) {
  c.moveList("pads", 1);
  return c.moveNumber("value", 2);
}

bool renameScatter(Conversion& c) {
  c.node.op = "ScatterElements";
  return true;
}

bool scalesToInput(Conversion& c) {
  const auto scales = c.node.attribute<std::vector<float>>("scales", {});
  c.setInput(1, c.result.weight("scales", Tensor::ofFloats({std::ssize(scales)}, scales)));
  dropAttribute(c.node, "scales");
  return true;
}

bool renameUpsample(Conversion& c) {
  c.node.op = "Resize";
  return true;
}

/// The old nearest neighbour rounds down only where it enlarges.
bool spellOutSampling(Conversion& c) {
  const ValueId scales = c.node.input(1);
  const Tensor* known = scales >= c.result.firstId ? nullptr : c.scope.constant(scales);
  const bool enlarges = c.result.matched[0]->is("Upsample") ||
                        (known && std::ranges::all_of(known->toDoubles(), [](double s) { return s >= 1; }));
  c.node.inputs = {c.node.inputs[0], none, scales};  // the result is never left at opset 11 or 12, which want a region
  setAttribute(c.node, "coordinate_transformation_mode", std::string("asymmetric"));
  if (c.node.attribute<std::string>("mode", "nearest") != "nearest") return true;
  setAttribute(c.node, "nearest_mode", std::string("floor"));
  return enlarges;
}

/// Softmax used to work on all axes from `axis` on as one.
bool softmaxOnOneAxis(Conversion& c) {
  const auto axis = c.node.attribute<std::int64_t>("axis", 1);
  dropAttribute(c.node, "axis");
  c.isFlattened = axis != -1 && (axis < 0 || axis != c.scope.rank(c.node.inputs[0]) - 1);
  if (c.isFlattened) c.node.inputs[0] = c.result.add("Flatten", {c.node.inputs[0]}, {{"axis", axis}});
  return true;
}

bool maskIsUnused(Conversion& c) {
  const Node& old = *c.result.matched[0];
  c.node.outputs.resize(1);
  return old.outputs.size() == 1 || !c.scope.isUsed(old.outputs[1]);
}

/// The ratio has no effect outside training.
bool dropRatio(Conversion& c) {
  dropAttribute(c.node, "ratio");
  return true;
}

/// Empty tensors used to stand for inputs that are now left out.
bool leaveOutEmptyInputs(Conversion& c) {
  for (ValueId& input : std::span(c.node.inputs).subspan(1)) {
    const Tensor* constant = input < c.result.firstId ? c.scope.constant(input) : nullptr;
    if (constant && constant->size() == 0) input = none;
  }
  return c.node.attribute<std::string>("coordinate_transformation_mode", "") != "tf_half_pixel_for_nn";
}

bool isSpatial(Conversion& c) {
  const bool spatial = c.node.attribute<std::int64_t>("spatial", 1) != 0;
  dropAttribute(c.node, "spatial");
  return spatial;
}

bool hasOneOutput(Conversion& c) { return c.node.outputs.size() == 1; }

bool keepPixelCorners(Conversion& c) {
  setAttribute(c.node, "coordinate_transformation_mode", std::string("output_half_pixel"));
  return true;
}

bool axisToInput(Conversion& c) {
  c.moveInteger("axis", 2, 1, {});
  return true;
}

bool renameInterpolation(Conversion& c) {
  const auto mode = c.node.attribute<std::string>("mode", "bilinear");
  setAttribute(c.node, "mode", mode.starts_with("bi") ? mode.substr(2) : mode);
  return true;
}

/// Scale and bias used to be for each group.
bool parametersByChannel(Conversion& c) {
  const auto groups = c.node.attribute<std::int64_t>("num_groups", 1);
  const auto channels = c.scope.dim(c.node.inputs[0], 1).number();
  if (!channels || groups <= 0) return false;
  Extents groupOfChannel;
  for (std::int64_t channel = 0; channel < *channels; ++channel) groupOfChannel.push_back(channel * groups / *channels);
  for (ValueId& input : std::span(c.node.inputs).subspan(1)) {
    if (c.scope.dim(input, 0) != Dim(*channels))
      input = c.result.add("Gather", {input, c.result.list("groups", groupOfChannel)});
  }
  return true;
}

constexpr auto changes = std::to_array<Change>({
    {"BatchNormalization", 9, isSpatial},
    {"Scan", 9, never},
    {"Upsample", 9, scalesToInput},
    {"Dropout", 10, maskIsUnused},
    {"Slice", 10, boundsToInputs},
    {"TopK", 10, countToInput},
    {"Upsample", 10, renameUpsample},
    {"Clip", 11, limitsToInputs},
    {"Pad", 11, padsToInputs},
    {"Resize", 11, spellOutSampling},
    {"Scatter", 11, renameScatter},
    {"Dropout", 12, dropRatio},
    {"Hardmax LogSoftmax Softmax", 13, softmaxOnOneAxis},
    {"ReduceSum Squeeze Unsqueeze", 13, axesToInput},
    {"Resize", 13, leaveOutEmptyInputs},
    {"Split", 13, splitToInput},
    {"BatchNormalization", 14, hasOneOutput},
    {"RoiAlign", 16, keepPixelCorners},
    {"ReduceL1 ReduceL2 ReduceLogSum ReduceLogSumExp ReduceMax ReduceMean ReduceMin ReduceProd ReduceSumSquare", 18,
     axesToInput},
    {"Split", 18, countEqualParts},
    {"DFT", 20, axisToInput},
    {"GridSample", 20, renameInterpolation},
    {"GroupNormalization", 21, parametersByChannel},
});

Outcome converted(const Scope& scope, const Node& node, int to) {
  if (node.function) return refuse("{} calls a function that is written for the older one", node.label());
  std::optional<Conversion> c;
  for (const Change& change : changes) {
    if (change.opset <= scope.opset || change.opset > to || !isAnyOf(c ? &c->node : &node, change.ops)) continue;
    if (!c) c.emplace(scope, Replacement(scope, {&node}), node);
    if (node.input(0) == none || node.outputs.empty() || !change.convert(*c)) {
      return refuse("{} means something else from opset {} on", node.label(), change.opset);
    }
  }
  if (!c) return NoMatch{};
  Replacement& result = c->result;
  Node& copy = result.copy(node, c->node.inputs);
  copy.op = c->node.op;
  copy.attributes = c->node.attributes;
  copy.outputs.resize(c->node.outputs.size());
  std::vector<ValueId> outputs = copy.outputs;
  if (c->isFlattened) outputs[0] = result.add("Reshape", {outputs[0], result.add("Shape", {node.inputs[0]})});
  for (std::size_t slot = 0; slot < outputs.size(); ++slot) result.gives(node.outputs[slot], outputs[slot]);
  return std::move(result);
}

std::optional<std::string> firstRefusal(const Graph& graph, int from, int to) {
  const Scope scope{graph, from};
  for (const Node& node : graph.nodes) {
    const Outcome outcome = converted(scope, node, to);
    if (const auto* refusal = std::get_if<Refusal>(&outcome)) return refusal->reason;
    for (const GraphPtr& body : node.bodies()) {
      if (auto reason = firstRefusal(*body, from, to)) return reason;
    }
  }
  return std::nullopt;
}

}  // namespace

int opsetOf(const Node& node) {
  static constexpr auto arrivals = std::to_array<std::pair<std::string_view, int>>({
      {"HardSwish", 14},
      {"LayerNormalization", 17},
      {"Mish", 18},
      {"Gelu", 20},
      {"GroupNormalization", 21},
      {"Attention RMSNormalization RotaryEmbedding", 23},
      {"Swish", 24},
  });
  const auto* found =
      std::ranges::find_if(arrivals, [&](const auto& arrival) { return isAnyOf(&node, arrival.first); });
  return found == arrivals.end() ? 0 : found->second;
}

std::optional<std::string> obstacleToOpset(const Model& model, int to) {
  if (model.opset() < oldestConvertible) {
    return formatted("its operator needs opset {}, and models older than opset {} are not converted", to,
                     oldestConvertible);
  }
  const std::optional<std::string> reason = firstRefusal(*model.graph, model.opset(), to);
  return reason ? std::optional(formatted("its operator needs opset {}, but {}", to, *reason)) : std::nullopt;
}

Model raiseOpset(const Model& model, int to, Ledger& ledger) {
  Model result =
      respelled(model, ledger, [to](const Scope& scope, const Node& node) { return converted(scope, node, to); });
  result.opsets[""] = to;
  return result;
}

Model atOpset(const Model& model, int to) {
  Ledger ledger{.names = Names(*model.graph)};
  return inferTypes(raiseOpset(model, to, ledger));
}

}  // namespace fusescope::rewriting
