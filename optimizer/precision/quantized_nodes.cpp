// The spellings that runtimes know as integer work:
//
//   static    y = DQ(Q(Conv(DQ(Q(x)), DQ(w), DQ(b))))
//   dynamic   q, s, z = DynamicQuantizeLinear(x);  y = Cast(MatMulInteger(q, w, z)) * (s * scales) + b
//   table     y = Cast(Gather(w, i)) * Gather(scales, i)
//   weights   y = MatMul(x, DQ(w))

#include "optimizer/precision/quantized_nodes.h"

#include <algorithm>
#include <cmath>
#include <ranges>

#include "model/numeric.h"
#include "optimizer/precision/channel_means.h"
#include "optimizer/precision/weighted_node.h"
#include "optimizer/precision/weights.h"

namespace fusescope::retyping {
namespace {

using Ids = GraphCopy::Ids;
constexpr ElementType wideFloats = ElementType::Float32;

struct ActivationScale {
  float step = 1;
  std::int64_t zero = 0;
};

/// Zero is always one of the codes, as padding needs it.
ActivationScale activationScaleOf(const ValueRange& range, bool isSymmetric) {
  const double least = std::min(range.least, 0.0F);
  const double most = std::max(range.most, 0.0F);
  const auto step = static_cast<float>(isSymmetric ? std::max(-least, most) / 127 : (most - least) / 255);
  if (!std::isnormal(step)) return {};
  return {step, isSymmetric ? 0 : std::llround(-least / step)};
}

class QuantizedWriter {
 public:
  QuantizedWriter(GraphCopy& graph, const Policy& policy, const Treatments& treatments, NodeId id, bool readsTreated)
      : m_graph(graph),
        m_policy(policy),
        m_treatments(treatments),
        m_node(graph.old().nodes[id]),
        m_treatment(treatments.nodes[id]),
        m_readsTreated(readsTreated) {}

  Ids write() {
    if (m_treatment.way == Treatment::Way::Table) return {table()};
    if (m_treatment.way == Treatment::Way::Dynamic) return {dynamicProduct()};
    Node node = m_node;
    std::ranges::fill(node.inputs, none);
    const bool isStatic = m_treatment.way == Treatment::Way::Static;
    const Ids activations = isStatic && !m_treatment.isFolded ? activationInputs(m_graph, m_node) : Ids();
    for (auto&& [input, old] : std::views::zip(node.inputs, m_node.inputs)) {
      if (std::ranges::contains(activations, old)) input = throughBytes(old);
    }
    for (const NodeWeights& weights : weightsOf(m_graph, m_node)) dequantizeWeights(weights, isStatic, node);
    for (auto&& [input, old] : std::views::zip(node.inputs, m_node.inputs)) {
      if (input == none) input = plain(old);
    }
    Ids results = m_graph.put(std::move(node), std::vector(m_node.outputs.size(), wideFloats));
    if (m_treatment.quantizesResult) results[0] = roundTrip(results[0], m_node.outputs[0]);
    return results;
  }

 private:
  [[nodiscard]] const std::string& oldName(ValueId old) const { return m_graph.old().values[old].name; }

  [[nodiscard]] ActivationScale scaleOf(ValueId old) const {
    return activationScaleOf(m_treatments.ranges[old].value_or(ValueRange()), m_policy.isSymmetric);
  }

  ValueId plain(ValueId old) {
    const bool isOfFloats = old != none && isRetypable(m_graph.old().values[old].type.element);
    return isOfFloats ? m_graph.as(old, wideFloats) : m_graph.native(old);
  }

  /// Quantizes a new value on the scale of an old one, and gives the floats that the codes stand for.
  ValueId roundTrip(ValueId value, ValueId old) {
    const ElementType type = m_policy.isSymmetric ? ElementType::Int8 : ElementType::UInt8;
    const std::string& name = oldName(old);
    const auto [step, zero] = scaleOf(old);
    const ValueId scale = m_graph.weight(name + "_scale", Tensor::ofFloats({}, {&step, 1}));
    const ValueId point = m_graph.weight(name + "_zero", tensorOfIntegers(type, {}, {&zero, 1}));
    const ValueId codes = m_graph.add("QuantizeLinear", {value, scale, point}, name + "_codes", type);
    return m_graph.add("DequantizeLinear", {codes, scale, point}, name + "_rounded", wideFloats);
  }

  ValueId throughBytes(ValueId old) {
    const NodeId producer = m_graph.old().values[old].producer;
    if (m_readsTreated && producer != none && m_treatments.nodes[producer].quantizesResult) return m_graph.native(old);
    return m_graph.form(old, "bytes",
                        [&](GraphCopy& /*owner*/, ValueId /*id*/) { return Ids{roundTrip(plain(old), old)}; })[0];
  }

  /// A depthwise convolution adds no products in pairs, and so has no use for the reduced range.
  [[nodiscard]] WeightFormat formatFor(const NodeWeights& weights, bool isIntegerProduct) const {
    if (m_treatment.decision && m_treatment.decision->given == Precision::Int4Weights)
      return {.depthAxis = weights.depthAxis, .blockSize = m_policy.choices.blockSize};
    const bool isDepthwise =
        m_node.attribute<std::int64_t>("group", 1) == weights.extents[0] && weights.extents[1] == 1;
    const bool isReduced = isIntegerProduct && !isDepthwise && m_policy.choices.weightRange == "reduced";
    const std::optional<ValueRange>& input = m_treatments.ranges[m_node.inputs[0]];
    const bool hasMeans = input && weights.slot == 1 && (weights.extents.size() == 2 || m_node.is("Conv"));
    return {.channelAxis = weights.channelAxis,
            .depthAxis = weights.depthAxis,
            .largestCode = isReduced ? 64 : 127,
            .means = meansFromLetters(hasMeans ? input->means : "")};
  }

  /// The codes and their scales, and then those of the bias. Shared weights are balanced for their first reader.
  /// The scales get `scaleExtents`, unless that is empty.
  Ids storedWeights(const NodeWeights& weights, const WeightFormat& format, const Extents& scaleExtents = {},
                    const std::optional<BiasToFit>& bias = {}) {
    const std::string key =
        formatted("codes {} {} {} {} {} {} {} {}", weights.isTransposed, format.channelAxis, format.depthAxis,
                  format.blockSize, format.largestCode, format.isBalanced, toString(scaleExtents),
                  bias ? formatted("{} {}", m_node.input(2), bias->inputScale) : "");
    return m_graph.form(weights.source, key, [&](GraphCopy& owner, ValueId old) {
      const Tensor& stored = *owner.constant(old);
      const QuantizedWeights made =
          quantizeWeights(weights.isTransposed ? transposedMatrix(stored) : stored, format, bias);
      const std::string& name = owner.old().values[old].name;
      Ids ids{owner.weight(name + "_codes", made.codes),
              owner.weight(name + "_scales", scaleExtents.empty() ? made.scales : made.scales.reshaped(scaleExtents))};
      if (bias) {
        ids.push_back(owner.weight(oldName(m_node.inputs[2]) + "_codes", made.biasCodes));
        ids.push_back(owner.weight(oldName(m_node.inputs[2]) + "_scales", made.biasScales));
      }
      return ids;
    });
  }

  void dequantizeWeights(const NodeWeights& weights, bool isStatic, Node& node) {
    const WeightFormat format = formatFor(weights, isStatic);
    const Extents channels{weights.extents[weights.channelAxis]};
    const Tensor* constantBias = isStatic && !m_policy.isSymmetric ? m_graph.constant(m_node.input(2)) : nullptr;
    std::optional<BiasToFit> bias;
    if (constantBias && constantBias->extents() == channels) bias = {*constantBias, scaleOf(m_node.inputs[0]).step};
    const Ids stored = storedWeights(weights, format, {}, bias);

    Ids inputs{stored[0], stored[1]};
    std::vector<Attribute> attributes(format.blockSize > 0 ? 2 : 1);
    attributes[0] = {"axis", std::int64_t{format.blockSize > 0 ? format.depthAxis : format.channelAxis}};
    if (format.blockSize > 0) attributes[1] = {"block_size", std::int64_t{format.blockSize}};
    const std::string& name = oldName(weights.source);
    if (format.blockSize == 0)  // without them, ONNX Runtime goes wrong when it is asked to make the weights unsigned
      inputs.push_back(m_graph.weight(name + "_zeros", Tensor::filled(ElementType::Int8, channels, [](auto) {})));
    node.inputs[weights.slot] = m_graph.add("DequantizeLinear", inputs, name + "_rounded", wideFloats, attributes);
    if (!bias) return;
    node.inputs[2] = m_graph.add("DequantizeLinear", {stored[2], stored[3]}, oldName(m_node.inputs[2]) + "_rounded",
                                 wideFloats, {{"axis", std::int64_t{0}}});
  }

  ValueId toFloats(ValueId value, const std::string& name) {
    return m_graph.add("Cast", {value}, name + "_floats", wideFloats,
                       {{"to", std::int64_t{std::to_underlying(wideFloats)}}});
  }

  ValueId dynamicProduct() {
    NodeWeights weights = weightsOf(m_graph, m_node)[0];
    const bool isConv = m_node.is("Conv");
    Extents perChannel(isConv ? weights.extents.size() - 1 : 1, 1);
    perChannel[0] = weights.extents[weights.channelAxis];
    WeightFormat format = formatFor(weights, true);
    if (!isConv) {  // MatMulInteger takes them depth first
      weights.isTransposed = weights.isTransposed != (weights.channelAxis == 0);
      format.channelAxis = 1;
      format.depthAxis = 0;
    }
    const Ids stored = storedWeights(weights, format, perChannel);
    const Ids input = m_graph.form(m_node.inputs[0], "dynamic", [](GraphCopy& owner, ValueId old) {
      const std::string& name = owner.old().values[old].name;
      return owner.add(
          "DynamicQuantizeLinear", {owner.as(old, wideFloats)},
          {{name + "_codes", ElementType::UInt8}, {name + "_scale", wideFloats}, {name + "_zero", ElementType::UInt8}});
    });

    const std::string& name = oldName(m_node.outputs[0]);
    const ValueId scales = m_graph.add("Mul", {input[1], stored[1]}, name + "_scales", wideFloats);
    // With it, ONNX Runtime can be asked to avoid saturation.
    const ValueId zero = m_graph.weight(name + "_zero", Tensor::filled(ElementType::Int8, {}, [](auto) {}));
    const ValueId sums =
        m_graph.add(isConv ? "ConvInteger" : "MatMulInteger", {input[0], stored[0], input[2], zero}, name + "_sums",
                    ElementType::Int32, isConv ? m_node.attributes : std::vector<Attribute>());
    m_graph.makeHeir();
    const ValueId product = m_graph.add("Mul", {toFloats(sums, name), scales}, name + "_product", wideFloats);
    if (m_node.input(2) == none) return product;
    const ValueId bias = isConv ? alongChannels(m_node.inputs[2], perChannel) : plain(m_node.inputs[2]);
    return m_graph.add("Add", {product, bias}, name + "_biased", wideFloats);
  }

  ValueId alongChannels(ValueId old, const Extents& extents) {
    const std::string name = oldName(old) + "_channels";
    if (const Tensor* bias = m_graph.constant(old))
      return m_graph.weight(name, convertedConstant(*bias, wideFloats, ConstantUse::Number).reshaped(extents));
    const ValueId shape = m_graph.weight(name + "_shape", Tensor::ofIntegers({std::ssize(extents)}, extents));
    return m_graph.add("Reshape", {plain(old), shape}, name, wideFloats);
  }

  ValueId table() {
    const NodeWeights weights{.source = m_node.inputs[0]};
    const Ids stored =
        storedWeights(weights, {.isBalanced = false}, {m_graph.constant(weights.source)->extents()[0], 1});
    const ValueId indices = m_graph.native(m_node.inputs[1]);
    const std::string& name = oldName(m_node.outputs[0]);
    const ValueId rows = m_graph.add("Gather", {stored[0], indices}, name + "_codes", ElementType::Int8);
    m_graph.makeHeir();
    const ValueId floats = toFloats(rows, name);
    const ValueId scales = m_graph.add("Gather", {stored[1], indices}, name + "_scales", wideFloats);
    return m_graph.add("Mul", {floats, scales}, name + "_rows", wideFloats);
  }

  GraphCopy& m_graph;
  const Policy& m_policy;
  const Treatments& m_treatments;
  const Node& m_node;
  const Treatment& m_treatment;
  bool m_readsTreated;
};

}  // namespace

Ids putQuantized(GraphCopy& graph, const Policy& policy, const Treatments& treatments, NodeId id, bool readsTreated) {
  return QuantizedWriter(graph, policy, treatments, id, readsTreated).write();
}

}  // namespace fusescope::retyping
