#pragma once

#include <optional>
#include <string>

#include "optimizer/rewrite/replacement.h"

namespace fusescope::rewriting {

/// A Conv, ConvTranspose, Gemm, MatMul or BatchNormalization, seen as `weights * x + bias` on each channel of its
/// output. A MatMul's bias is the Add after it, and a Transpose may follow any of them.
/// The tensors that it makes are computed when they are first read.
class LinearLayer {
 public:
  /// The layer that makes the value, if one does.
  static std::optional<LinearLayer> making(const Scope& scope, ValueId value);
  /// The layer whose value a binary node combines with a constant that does not widen it.
  static std::optional<LinearLayer> before(const Scope& scope, const Node& next);

  [[nodiscard]] const Node& node() const { return *m_node; }
  /// Whether it has a place for a bias, or would need a new node for one.
  [[nodiscard]] bool takesBias() const { return !m_node->is("MatMul") || m_add; }
  /// Why its parameters cannot be changed, if they cannot. The rest is of use only if they can.
  [[nodiscard]] std::optional<std::string> obstacle() const;
  /// That, or why it cannot take in a constant that is broadcast to the value.
  [[nodiscard]] std::optional<std::string> obstacleToTaking(ValueId operand) const;
  [[nodiscard]] std::int64_t channels() const;
  /// Of the channels in the value.
  [[nodiscard]] std::int64_t axis() const;

  /// The layer in the place of itself and `next`, which computes `factors * y + offsets` from the value y.
  /// Both are float32, with an element for each channel or one for all. Without `factors` the weights stay shared.
  [[nodiscard]] Replacement absorbing(const Node& next, const std::optional<Tensor>& factors,
                                      const std::optional<Tensor>& offsets) const;

 private:
  LinearLayer(const Scope& scope, ValueId value) : m_scope(&scope), m_value(value) {}

  [[nodiscard]] int channelAxisOfWeights() const;
  [[nodiscard]] Tensor scaledWeights(const Tensor& factors) const;
  [[nodiscard]] Tensor shiftedBias(const std::optional<Tensor>& factors, const std::optional<Tensor>& offsets) const;

  const Scope* m_scope;
  ValueId m_value;
  ValueId m_bias = none;
  const Node* m_node = nullptr;
  const Node* m_add = nullptr;
  const Node* m_transpose = nullptr;
};

}  // namespace fusescope::rewriting
