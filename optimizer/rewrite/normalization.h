#pragma once

#include <functional>
#include <optional>

#include "optimizer/rewrite/rule.h"

namespace fusescope::rewriting {

/// `d / sqrt(mean(d^2) + epsilon) * scale + shift` as exporters spell it out, where d is x, or x less its mean.
struct Normalization {
  ValueId x = none;
  bool isCentred = false;
  float epsilon = 0;
  ValueId scale = none;
  ValueId shift = none;
  const Node* last = nullptr;
  std::vector<const Node*> means;
  std::vector<const Node*> nodes;  ///< all of them, the chief one first

  /// The one whose square root this node takes.
  static std::optional<Normalization> around(const Scope& scope, const Node& root);

  /// The axes of its means, sorted. Empty unless they are known, and the same for each.
  [[nodiscard]] Extents axes(const Scope& scope) const;
  /// Takes in the `op` that follows, if its other input `fits`, and returns that input; or else `none`.
  ValueId absorb(const Scope& scope, std::string_view op, const std::function<bool(ValueId)>& fits);
  /// A LayerNormalization or an RMSNormalization in its place, which takes in the scale and the shift that follow.
  [[nodiscard]] Replacement overLastAxes(const Scope& scope, std::size_t count) const;
  /// That, if its means are over the last axes and its parameters have their extents.
  [[nodiscard]] Outcome asOneNode(const Scope& scope) const;
};

}  // namespace fusescope::rewriting
