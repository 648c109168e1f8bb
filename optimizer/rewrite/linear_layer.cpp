#include "optimizer/rewrite/linear_layer.h"

#include <algorithm>

#include "model/weight_axes.h"
#include "optimizer/rewrite/layouts.h"

namespace fusescope::rewriting {
namespace {

float channelOf(std::span<const float> values, std::int64_t channel) {
  return values[values.size() == 1 ? 0 : channel];
}

/// A float32 tensor that `fill` writes when it is first read.
Tensor lazyFloats(const Extents& extents, std::function<void(std::span<float>)> fill) {
  return Tensor::lazy(ElementType::Float32, extents, [extents, fill = std::move(fill)] {
    return Tensor::filled(ElementType::Float32, extents, [&](std::span<std::byte> bytes) {
      fill({reinterpret_cast<float*>(bytes.data()), bytes.size() / sizeof(float)});
    });
  });
}

}  // namespace

std::optional<LinearLayer> LinearLayer::making(const Scope& scope, ValueId value) {
  LinearLayer layer(scope, value);
  const Node* node = scope.producer(value);
  if (!orderOf(scope, node).empty()) {
    layer.m_transpose = node;
    node = scope.producer(node->inputs[0]);
  }
  if (isBinary(node, "Add")) {
    layer.m_add = node;
    layer.m_bias = scope.constantOperand(*node);
    const ValueId product = otherInput(*node, layer.m_bias);
    node =
        layer.m_bias != none && scope.broadcastsTo(layer.m_bias, product) ? scope.producer(product, "MatMul") : nullptr;
  }
  if (!isAnyOf(node, "Conv ConvTranspose Gemm MatMul BatchNormalization") || node->input(1) == none)
    return std::nullopt;
  if (node->is("MatMul") &&
      (!scope.constant(node->inputs[1]) || scope.rank(node->inputs[1]) != 2 || scope.rank(value) < 1))
    return std::nullopt;
  layer.m_node = node;
  if (!layer.m_add) layer.m_bias = node->input(2);
  return layer;
}

std::optional<LinearLayer> LinearLayer::before(const Scope& scope, const Node& next) {
  const ValueId operand = isBinary(&next, next.op) ? scope.constantOperand(next) : none;
  if (operand == none || !scope.broadcastsTo(operand, otherInput(next, operand))) return std::nullopt;
  return making(scope, otherInput(next, operand));
}

std::optional<std::string> LinearLayer::obstacle() const {
  if (m_node->outputs.size() > 1 || m_node->attribute<std::int64_t>("training_mode", 0) != 0)
    return "its statistics change on every run";
  for (const ValueId parameter : {m_node->inputs[1], m_bias}) {
    if (parameter == none) continue;
    const Tensor* tensor = m_scope->constant(parameter);
    const std::string& name = m_scope->name(parameter);
    if (!tensor) return formatted("'{}' is not a constant", name);
    if (tensor->type() != ElementType::Float32) {
      return formatted("'{}' is {}, which would round the result differently", name, nameOf(tensor->type()));
    }
  }
  const Tensor& weights = *m_scope->constant(m_node->inputs[1]);
  if (weights.size() == 0 || weights.extents().empty() ||
      (weights.extents().size() == 1) != m_node->is("BatchNormalization")) {
    return "its weights are empty, or not by channel";
  }
  const Tensor* offsets = m_scope->constant(m_bias);
  if (offsets && offsets->size() != 1 && (offsets->size() != channels() || offsets->extents().back() != channels())) {
    return formatted("'{}' differs from row to row", m_scope->name(m_bias));
  }
  return std::nullopt;
}

int LinearLayer::channelAxisOfWeights() const {
  const auto axes = weightAxesOf(*m_node, m_scope->constant(m_node->inputs[1])->extents().size());
  return axes ? axes->channels : 0;  // a BatchNormalization's are a list
}

std::int64_t LinearLayer::channels() const {
  const std::int64_t extent = m_scope->constant(m_node->inputs[1])->extents()[channelAxisOfWeights()];
  return m_node->is("ConvTranspose") ? extent * m_node->attribute<std::int64_t>("group", 1) : extent;
}

std::int64_t LinearLayer::axis() const {
  const std::int64_t own = m_node->is("MatMul") ? m_scope->rank(m_value) - 1 : 1;
  const Extents order = orderOf(*m_scope, m_transpose);
  return order.empty() ? own : std::ranges::find(order, own) - order.begin();
}

std::optional<std::string> LinearLayer::obstacleToTaking(ValueId operand) const {
  const Tensor& constant = *m_scope->constant(operand);
  const std::int64_t place = axis() - m_scope->rank(m_value) + std::ssize(constant.extents());
  const bool isByChannel = constant.size() == 1 || (place >= 0 && place < std::ssize(constant.extents()) &&
                                                    constant.extents()[place] == constant.size());
  if (!isByChannel) return formatted("'{}' varies along more than the channels", m_scope->name(operand));
  return obstacle();
}

// Every layout of the weights is [groups, rows, channels in a group, run], where some of the extents are 1.
Tensor LinearLayer::scaledWeights(const Tensor& factors) const {
  const Tensor weights = *m_scope->constant(m_node->input(1));
  const bool channelsFirst = channelAxisOfWeights() == 0;
  const std::int64_t groups = channelsFirst ? 1 : m_node->attribute<std::int64_t>("group", 1);
  const std::int64_t rows = channelsFirst ? 1 : weights.extents()[0] / groups;
  const std::int64_t perGroup = channels() / groups;
  const std::int64_t run = weights.size() / (groups * rows * perGroup);
  return lazyFloats(weights.extents(), [=](std::span<float> scaled) {
    const std::span<const float> source = weights.as<float>();
    const std::span<const float> byChannel = factors.as<float>();
    for (std::int64_t row = 0, i = 0; row < groups * rows; ++row) {
      const std::int64_t first = row / rows * perGroup;
      for (std::int64_t channel = first; channel < first + perGroup; ++channel) {
        const float factor = channelOf(byChannel, channel);
        for (const std::int64_t end = i + run; i < end; ++i) scaled[i] = source[i] * factor;
      }
    }
  });
}

Tensor LinearLayer::shiftedBias(const std::optional<Tensor>& factors, const std::optional<Tensor>& offsets) const {
  const Tensor* existing = m_scope->constant(m_bias);
  const std::optional<Tensor> old = existing ? std::optional(*existing) : std::nullopt;
  const float beta = m_node->attribute("beta", 1.0F);
  return lazyFloats({channels()}, [=](std::span<float> shifted) {
    for (std::int64_t channel = 0; channel < std::ssize(shifted); ++channel) {
      const float before = old ? beta * channelOf(old->as<float>(), channel) : 0;
      const float factor = factors ? channelOf(factors->as<float>(), channel) : 1;
      shifted[channel] = (factor * before) + (offsets ? channelOf(offsets->as<float>(), channel) : 0);
    }
  });
}

Replacement LinearLayer::absorbing(const Node& next, const std::optional<Tensor>& factors,
                                   const std::optional<Tensor>& offsets) const {
  std::vector matched{m_node, &next, m_add, m_transpose};
  std::erase(matched, nullptr);
  Replacement result(*m_scope, matched);
  const std::string& name = m_scope->name(m_node->inputs[1]);
  std::vector<ValueId> inputs = m_node->inputs;
  if (factors) inputs[1] = result.weight(name + "_scaled", scaledWeights(*factors));
  const ValueId bias = offsets || m_bias != none ? result.weight(name + "_bias", shiftedBias(factors, offsets)) : none;
  const bool addsApart = m_node->is("MatMul");
  if (bias != none && !addsApart) {
    inputs.resize(std::max<std::size_t>(inputs.size(), 3));
    inputs[2] = bias;
  }
  Node& layer = result.copy(*m_node, inputs);
  dropAttribute(layer, "beta");
  ValueId output = layer.outputs[0];
  if (bias != none && addsApart) output = result.put("Add", {output, bias}, {}, m_add ? m_add : &next);
  if (m_transpose) output = result.copy(*m_transpose, {output}).outputs[0];
  return result.gives(next.outputs[0], output);
}

}  // namespace fusescope::rewriting
