#pragma once

#include <array>
#include <functional>
#include <optional>

#include "optimizer/rewrite/rule.h"

// Most activations are x times a gate, which is a curve of a polynomial in x: x * Sigmoid(x), x/2 * (1 + Erf(x/√2)).
// Exporters order the sums and products in many ways, so they are compared as polynomials.

namespace fusescope::rewriting {

/// Coefficients, from that of x^0 up.
using Cubic = std::array<double, 4>;

/// The nodes round one curve, read as arithmetic on `x`.
class Gate {
 public:
  using Recognize = std::function<Outcome(Gate& gate, const Cubic& argument)>;

  /// Tries each value that the input of `curve` may be a polynomial of, until one is recognized. The curve's nodes come
  /// in their order, and the last one is the chief.
  static Outcome around(const Scope& scope, const std::vector<const Node*>& curve, const Recognize& recognize);

  /// As close as constants that are written with five digits, or rounded to 16 bits.
  [[nodiscard]] bool isClose(const Cubic& a, const Cubic& b) const;
  /// One node in the place of all, if those after the curve go on to compute `offset + factor * curve`.
  Outcome becomes(const Cubic& offset, const Cubic& factor, std::string op, Replacement::Attributes attributes = {});

 private:
  Gate(const Scope& scope, const std::vector<const Node*>& curve, ValueId x)
      : m_scope(scope), m_x(x), m_matched(curve.rbegin(), curve.rend()) {}

  std::optional<Cubic> polynomial(ValueId value, int depth);

  const Scope& m_scope;
  ValueId m_x;
  std::vector<const Node*> m_matched;
};

}  // namespace fusescope::rewriting
