#include "optimizer/rewrite/gates.h"

#include <algorithm>
#include <cmath>

namespace fusescope::rewriting {
namespace {

/// How many nodes deep the longest spelling is, before or after the curve.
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

Cubic negated(Cubic a) {
  for (double& coefficient : a) coefficient = -coefficient;
  return a;
}

/// Absent if the result is no cubic.
std::optional<Cubic> applied(const Node& node, const Cubic& a, const Cubic& b) {
  if (node.is("Add")) return cubicSum(a, b);
  if (node.is("Sub")) return cubicSum(a, negated(b));
  if (node.is("Mul")) return cubicProduct(a, b);
  if (node.is("Div") && b == Cubic{b.front()}) return cubicProduct(a, {1 / b.front()});
  if (node.is("Pow") && a == Cubic{0, 1} && b == Cubic{2}) return Cubic{0, 0, 1};
  if (node.is("Pow") && a == Cubic{0, 1} && b == Cubic{3}) return Cubic{0, 0, 0, 1};
  return std::nullopt;
}

}  // namespace

Outcome Gate::around(const Scope& scope, const std::vector<const Node*>& curve, const Recognize& recognize) {
  const ValueId input = curve.front()->inputs[0];
  if (!scope.fitsFloat32(input)) return NoMatch{};
  // Every path back from the argument that avoids constants leads to x.
  ValueId x = input;
  for (int depth = 0; depth <= maxSpellingDepth; ++depth) {
    Gate gate(scope, curve, x);
    const std::optional<Cubic> argument = gate.polynomial(input, maxSpellingDepth);
    Outcome outcome = argument ? recognize(gate, *argument) : NoMatch{};
    if (!std::holds_alternative<NoMatch>(outcome)) return outcome;
    const Node* node = scope.producer(x);
    if (!isAnyOf(node, "Add Sub Mul Div Pow Neg")) break;
    x = node->input(scope.constant(node->input(0)) ? 1 : 0);
    if (x == none) break;
  }
  return NoMatch{};
}

bool Gate::isClose(const Cubic& a, const Cubic& b) const {
  const double tolerance = m_scope.element(m_x) == ElementType::Float32 ? 2e-5 : 4e-3;
  return std::ranges::equal(a, b, [&](double p, double q) { return std::abs(p - q) <= tolerance * std::abs(q); });
}

std::optional<Cubic> Gate::polynomial(ValueId value, int depth) {
  if (value == m_x) return Cubic{0, 1};
  if (const auto number = m_scope.scalar(value)) {
    return m_scope.broadcastsTo(value, m_x) ? std::optional(Cubic{*number}) : std::nullopt;
  }
  const Node* node = m_scope.producer(value);
  if (depth == 0 || !node || !(node->is("Neg") || isBinary(node, node->op))) return std::nullopt;
  const auto a = polynomial(node->input(0), depth - 1);
  if (!a) return std::nullopt;
  m_matched.push_back(node);
  if (node->is("Neg")) return negated(*a);
  const auto b = polynomial(node->inputs[1], depth - 1);
  return b ? applied(*node, *a, *b) : std::nullopt;
}

Outcome Gate::becomes(const Cubic& offset, const Cubic& factor, std::string op, Replacement::Attributes attributes) {
  std::vector<const Node*> before = m_matched;
  ValueId value = m_matched.front()->outputs[0];  // is `sum + times * curve`
  std::optional<Cubic> sum = Cubic{};
  std::optional<Cubic> times = Cubic{1};
  for (int step = 0; step < maxSpellingDepth; ++step) {
    const Node* node = nullptr;
    for (const std::string_view each : {"Add", "Sub", "Mul", "Div"}) {
      if (!node && isBinary(m_scope.reader(value, each), each)) node = m_scope.reader(value, each);
    }
    const auto other = node ? polynomial(otherInput(*node, value), maxSpellingDepth) : std::nullopt;
    const bool isFirst = node && node->inputs[0] == value;
    if (!other || (node->is("Div") && !isFirst)) break;
    sum = isFirst ? applied(*node, *sum, *other) : applied(*node, *other, *sum);
    if (isAnyOf(node, "Mul Div")) times = applied(*node, *times, *other);
    if (!sum || !times) break;
    if (node->is("Sub") && !isFirst) times = negated(*times);
    m_matched.push_back(node);
    if (isClose(*sum, offset) && isClose(*times, factor)) {
      return Replacement(m_scope, m_matched).makes(*node, std::move(op), {m_x}, std::move(attributes));
    }
    value = node->outputs[0];
  }
  m_matched = std::move(before);
  return NoMatch{};
}

}  // namespace fusescope::rewriting
