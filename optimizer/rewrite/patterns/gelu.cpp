// x/2 (1 + erf(x / sqrt 2))                          -> Gelu(x)
// x/2 (1 + tanh(sqrt(2/pi) (x + 0.044715 x^3)))      -> Gelu(x, approximate = "tanh")
// Exporters order these sums and products in many ways, so they are compared as polynomials in x.

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>

#include "optimizer/rewrite/rule.h"

namespace fusescope::rewriting {
namespace {

/// Coefficients, from that of x^0 up.
using Cubic = std::array<double, 4>;

/// How many nodes deep the longest spelling is, before or after the Erf or Tanh.
constexpr int maxSpellingDepth = 6;

Cubic cubicSum(Cubic a, const Cubic& b) {
  for (std::size_t i = 0; i < a.size(); ++i) a[i] += b[i];
  return a;
}

/// Absent if the degree would pass 3.
std::optional<Cubic> cubicProduct(const Cubic& a, const Cubic& b) {
  Cubic product{};
  for (std::size_t i = 0; i < a.size(); ++i) {
    for (std::size_t j = 0; j < b.size(); ++j) {
      if (a[i] == 0 || b[j] == 0) continue;
      if (i + j >= product.size()) return std::nullopt;
      product[i + j] += a[i] * b[j];
    }
  }
  return product;
}

/// Reads the nodes round one Erf or Tanh as arithmetic on `x`.
class GeluMatcher {
 public:
  GeluMatcher(const Scope& scope, const Node& curve, ValueId x) : m_scope(scope), m_x(x), m_matched{&curve} {}

  std::optional<Replacement> match() {
    const Node& curve = *m_matched.front();
    const double slope = std::numbers::sqrt2 * std::numbers::inv_sqrtpi;
    const bool exact = curve.is("Erf");
    const auto argument = polynomial(curve.inputs[0], maxSpellingDepth);
    const Cubic expected = exact ? Cubic{0, 1 / std::numbers::sqrt2} : Cubic{0, slope, 0, slope * 0.044715};
    if (!argument || !isClose(*argument, expected)) return std::nullopt;
    const Node* last = followToEnd(curve.outputs[0]);
    if (!last) return std::nullopt;
    Replacement replacement{m_matched, last, "Gelu", {m_x}};
    if (!exact) replacement.attributes.push_back({"approximate", std::string("tanh")});
    return replacement;
  }

 private:
  /// As close as constants that are written with five digits, or rounded to 16 bits.
  [[nodiscard]] bool isClose(const Cubic& a, const Cubic& b) const {
    const double tolerance = m_scope.value(m_x).type.element == ElementType::Float32 ? 2e-5 : 4e-3;
    return std::ranges::equal(a, b, [&](double p, double q) { return std::abs(p - q) <= tolerance * std::abs(q); });
  }

  std::optional<Cubic> polynomial(ValueId value, int depth) {
    if (value == m_x) return Cubic{0, 1};
    if (const auto number = m_scope.scalar(value)) {
      return m_scope.broadcastsTo(value, m_x) ? std::optional(Cubic{*number}) : std::nullopt;
    }
    const Node* node = m_scope.producer(value);
    if (depth == 0 || !node || !isBinary(node, node->op)) return std::nullopt;
    const auto a = polynomial(node->inputs[0], depth - 1);
    const auto b = a ? polynomial(node->inputs[1], depth - 1) : std::nullopt;
    if (!a || !b) return std::nullopt;
    m_matched.push_back(node);
    if (node->is("Add")) return cubicSum(*a, *b);
    if (node->is("Mul")) return cubicProduct(*a, *b);
    if (node->is("Div") && *b == Cubic{b->front()}) return cubicProduct(*a, {1 / b->front()});
    if (node->is("Pow") && *a == Cubic{0, 1} && *b == Cubic{2}) return Cubic{0, 0, 1};
    if (node->is("Pow") && *a == Cubic{0, 1} && *b == Cubic{3}) return Cubic{0, 0, 0, 1};
    return std::nullopt;
  }

  /// Follows `value`, which is `offset + factor * curve`, until both are x/2. Returns the node where they are.
  const Node* followToEnd(ValueId value) {
    std::optional<Cubic> offset = Cubic{};
    std::optional<Cubic> factor = Cubic{1};
    for (int step = 0; step < maxSpellingDepth; ++step) {
      const Node* node = nullptr;
      for (const std::string_view op : {"Add", "Mul", "Div"}) {
        if (!node && isBinary(m_scope.reader(value, op), op)) node = m_scope.reader(value, op);
      }
      auto other = node ? polynomial(otherInput(*node, value), maxSpellingDepth) : std::nullopt;
      if (!other) return nullptr;
      if (node->is("Div")) {
        if (node->inputs[0] != value || *other != Cubic{other->front()}) return nullptr;
        other = Cubic{1 / other->front()};
      }
      offset = node->is("Add") ? cubicSum(*offset, *other) : cubicProduct(*offset, *other);
      if (!node->is("Add")) factor = cubicProduct(*factor, *other);
      if (!offset || !factor) return nullptr;
      m_matched.push_back(node);
      if (isClose(*offset, {0, 0.5}) && isClose(*factor, {0, 0.5})) return node;
      value = node->outputs[0];
    }
    return nullptr;
  }

  const Scope& m_scope;
  ValueId m_x;
  std::vector<const Node*> m_matched;
};

Outcome matchGelu(const Scope& scope, const Node& curve) {
  if (!(curve.is("Erf") || curve.is("Tanh")) || !scope.isNarrowFloat(curve.outputs[0])) return NoMatch{};
  // Every path back from the argument that avoids constants leads to x.
  ValueId x = curve.input(0);
  for (int depth = 0; depth < maxSpellingDepth; ++depth) {
    const Node* node = scope.producer(x);
    if (!node || !isBinary(node, node->op)) break;
    x = scope.constant(node->inputs[0]) ? node->inputs[1] : node->inputs[0];
    if (auto replacement = GeluMatcher(scope, curve, x).match()) return std::move(*replacement);
  }
  return NoMatch{};
}

}  // namespace

const Rule gelu{.name = "gelu",
                .description = "GELU that is spelled out with Erf or Tanh becomes one Gelu node.",
                .match = matchGelu,
                .sinceOpset = 20};

}  // namespace fusescope::rewriting
