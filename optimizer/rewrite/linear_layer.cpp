#include "optimizer/rewrite/linear_layer.h"

#include <algorithm>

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

std::optional<LinearLayer> LinearLayer::of(const Scope& scope, const Node* node) {
  if (!node || !(node->is("Conv") || node->is("ConvTranspose") || node->is("Gemm"))) return std::nullopt;
  return LinearLayer(scope, *node);
}

std::optional<std::string> LinearLayer::obstacle() const {
  for (const ValueId parameter : {m_node->input(1), m_node->input(2)}) {
    if (parameter == none) continue;
    const Tensor* tensor = m_scope.constant(parameter);
    const std::string& name = m_scope.value(parameter).name;
    if (!tensor) return formatted("'{}' is not a constant", name);
    if (tensor->type() != ElementType::Float32) {
      return formatted("'{}' is {}, which would round the result differently", name, nameOf(tensor->type()));
    }
  }
  const Tensor* weights = m_scope.constant(m_node->input(1));
  if (!weights || weights->extents().size() < 2 || weights->size() == 0) return "its weights are empty";
  const Tensor* offsets = m_scope.constant(m_node->input(2));
  if (offsets && offsets->size() != 1 && (offsets->size() != channels() || offsets->extents().back() != channels())) {
    return formatted("'{}' differs from row to row", m_scope.value(m_node->input(2)).name);
  }
  return std::nullopt;
}

std::int64_t LinearLayer::channels() const {
  const Extents& extents = m_scope.constant(m_node->input(1))->extents();
  if (m_node->is("ConvTranspose")) return extents[1] * m_node->attribute<std::int64_t>("group", 1);
  return m_node->is("Gemm") && m_node->attribute<std::int64_t>("transB", 0) == 0 ? extents[1] : extents[0];
}

// Every layout of the weights is [groups, rows, channels in a group, run], where some of the extents are 1.
Tensor LinearLayer::scaledWeights(const Tensor& factors) const {
  const Tensor weights = *m_scope.constant(m_node->input(1));
  const bool channelsFirst = m_node->is("Conv") || m_node->attribute<std::int64_t>("transB", 0) != 0;
  const std::int64_t groups = channelsFirst ? 1 : m_node->attribute<std::int64_t>("group", 1);
  const std::int64_t rows = channelsFirst ? 1 : weights.extents()[0] / groups;
  const std::int64_t perGroup = channels() / groups;
  const std::int64_t run = weights.size() / (groups * rows * perGroup);
  return lazyFloats(weights.extents(), [=](std::span<float> scaled) {
    const std::span<const float> source = weights.as<float>();
    const std::span<const float> byChannel = factors.as<float>();
    for (std::int64_t block = 0; block < groups * rows * perGroup; ++block) {
      const float factor = channelOf(byChannel, (block / (rows * perGroup) * perGroup) + (block % perGroup));
      for (std::int64_t i = block * run; i < (block + 1) * run; ++i) scaled[i] = source[i] * factor;
    }
  });
}

Tensor LinearLayer::shiftedBias(const std::optional<Tensor>& factors, const Tensor& offsets) const {
  const Tensor* existing = m_scope.constant(m_node->input(2));
  const std::optional<Tensor> old = existing ? std::optional(*existing) : std::nullopt;
  const float beta = m_node->attribute("beta", 1.0F);
  return lazyFloats({channels()}, [=](std::span<float> shifted) {
    for (std::int64_t channel = 0; channel < std::ssize(shifted); ++channel) {
      const float before = old ? beta * channelOf(old->as<float>(), channel) : 0;
      const float factor = factors ? channelOf(factors->as<float>(), channel) : 1;
      shifted[channel] = (factor * before) + channelOf(offsets.as<float>(), channel);
    }
  });
}

Replacement LinearLayer::absorbing(const Node& next, const std::optional<Tensor>& factors,
                                   const Tensor& offsets) const {
  const std::string& name = m_scope.value(m_node->inputs[1]).name;
  Replacement result{
      .matched = {m_node, &next},
      .last = &next,
      .op = m_node->op,
      .inputs = {m_node->inputs[0], m_node->inputs[1], NewWeight{name + "_bias", shiftedBias(factors, offsets)}},
      .attributes = m_node->attributes};
  if (factors) result.inputs[1] = NewWeight{name + "_scaled", scaledWeights(*factors)};
  std::erase_if(result.attributes, [](const Attribute& attribute) { return attribute.name == "beta"; });
  return result;
}

}  // namespace fusescope::rewriting
