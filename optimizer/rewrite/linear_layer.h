#pragma once

#include <optional>
#include <string>
#include <vector>

#include "optimizer/rewrite/rule.h"

namespace fusescope::rewriting {

/// A Conv, ConvTranspose or Gemm, seen as `weights * x + bias` on each channel (axis 1) of its output.
/// The tensors that it makes are computed when they are first read.
class LinearLayer {
 public:
  /// Absent if the node is none of those operators.
  static std::optional<LinearLayer> of(const Scope& scope, const Node* node);

  /// Why its parameters cannot be changed, if they cannot. The rest is of use only if they can.
  [[nodiscard]] std::optional<std::string> obstacle() const;
  [[nodiscard]] std::int64_t channels() const;

  /// The layer in the place of itself and `next`, which computes `factors * y + offsets` from its output y.
  /// Both are float32, with an element for each channel or one for all. Without `factors` the weights stay shared.
  [[nodiscard]] Replacement absorbing(const Node& next, const std::optional<Tensor>& factors,
                                      const Tensor& offsets) const;

 private:
  LinearLayer(const Scope& scope, const Node& node) : m_scope(scope), m_node(&node) {}

  [[nodiscard]] Tensor scaledWeights(const Tensor& factors) const;
  [[nodiscard]] Tensor shiftedBias(const std::optional<Tensor>& factors, const Tensor& offsets) const;

  Scope m_scope;
  const Node* m_node;
};

}  // namespace fusescope::rewriting
