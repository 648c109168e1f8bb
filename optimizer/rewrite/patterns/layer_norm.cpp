// d / sqrt(mean(d^2) + epsilon) * gamma + beta, where d = x - mean(x) -> LayerNormalization(x, gamma, beta).
// The means are over the last axes. Gamma and beta are optional.

#include <algorithm>

#include "model/numeric.h"
#include "optimizer/rewrite/rule.h"

namespace fusescope::rewriting {
namespace {

struct Normalization {
  ValueId x = none;
  double epsilon = 0;
  std::vector<const Node*> means;
  std::vector<const Node*> nodes;  ///< all of them, the means included
};

/// Takes in `x - mean(x)`. Some exporters compute it twice.
bool matchDeviation(const Scope& scope, ValueId deviation, Normalization& found) {
  const Node* sub = scope.producer(deviation);
  const Node* mean = isBinary(sub, "Sub") ? scope.producer(sub->inputs[1], "ReduceMean") : nullptr;
  if (!mean || mean->input(0) != sub->inputs[0] || (found.x != none && found.x != sub->inputs[0])) return false;
  found.x = sub->inputs[0];
  found.means.push_back(mean);
  found.nodes.insert(found.nodes.end(), {mean, sub});
  return true;
}

/// Takes in `sqrt(mean(d^2) + epsilon)`.
bool matchSpread(const Scope& scope, ValueId spread, Normalization& found) {
  const Node* root = scope.producer(spread, "Sqrt");
  const Node* add = root ? scope.producer(root->input(0)) : nullptr;
  if (!isBinary(add, "Add")) return false;
  const ValueId epsilon = scope.constant(add->inputs[0]) ? add->inputs[0] : add->inputs[1];
  const Node* mean = scope.producer(otherInput(*add, epsilon), "ReduceMean");
  const Node* square = mean ? scope.producer(mean->input(0)) : nullptr;
  const bool squares = (isBinary(square, "Mul") && square->inputs[0] == square->inputs[1]) ||
                       (isBinary(square, "Pow") && scope.scalar(square->inputs[1]) == 2.0 &&
                        scope.broadcastsTo(square->inputs[1], square->inputs[0]));
  if (!squares || !matchDeviation(scope, square->inputs[0], found)) return false;
  const std::optional<double> number = scope.scalar(epsilon);
  if (!number || !scope.broadcastsTo(epsilon, found.x)) return false;
  found.epsilon = *number;
  found.means.push_back(mean);
  found.nodes.insert(found.nodes.end(), {square, mean, add, root});
  return true;
}

std::optional<Normalization> matchQuotient(const Scope& scope, const Node& node) {
  Normalization found{.nodes = {&node}};
  ValueId deviation = node.input(0);
  ValueId spread = node.input(1);
  if (isBinary(&node, "Mul")) {
    if (scope.producer(deviation, "Reciprocal")) std::swap(deviation, spread);
    const Node* reciprocal = scope.producer(spread, "Reciprocal");
    if (!reciprocal) return std::nullopt;
    found.nodes.push_back(reciprocal);
    spread = reciprocal->input(0);
  } else if (!isBinary(&node, "Div")) {
    return std::nullopt;
  }
  if (!matchDeviation(scope, deviation, found) || !matchSpread(scope, spread, found)) return std::nullopt;
  return found;
}

/// How many of the last axes a mean is over; 0 if it is over others.
std::int64_t trailingAxes(const Scope& scope, const Node& mean, std::int64_t rank) {
  const Tensor* given = scope.constant(mean.input(1));
  Extents axes = given ? given->toIntegers() : mean.attribute<Extents>("axes", {});
  for (std::int64_t& axis : axes) axis += axis < 0 ? rank : 0;
  std::ranges::sort(axes);
  for (std::int64_t i = 0; i < std::ssize(axes); ++i) {
    if (axes[i] != rank - std::ssize(axes) + i) return 0;
  }
  return std::ssize(axes);
}

/// Takes in the `op` after the replacement, if its other input has these extents, and returns that input.
ValueId absorbParameter(const Scope& scope, std::string_view op, const Extents& extents, Replacement& replacement) {
  const ValueId result = replacement.last->outputs[0];
  const Node* next = scope.soleReader(result);
  if (!isBinary(next, op)) return none;
  const ValueId parameter = otherInput(*next, result);
  if (parameter == result || scope.value(parameter).type.extents() != extents) return none;
  replacement.matched.push_back(next);
  replacement.last = next;
  return parameter;
}

Outcome matchLayerNorm(const Scope& scope, const Node& quotient) {
  const std::optional<Normalization> found = matchQuotient(scope, quotient);
  if (!found || !scope.isNarrowFloat(found->x)) return NoMatch{};
  const Value& x = scope.value(found->x);
  const Shape* shape = scope.shape(found->x);
  if (!shape) return refuse("the rank of '{}' is unknown", x.name);

  const std::int64_t axes = trailingAxes(scope, *found->means.front(), std::ssize(*shape));
  for (const Node* mean : found->means) {
    if (mean->attribute<std::int64_t>("keepdims", 1) == 0) {
      return refuse("{} drops its axis, so its result lines up with another", mean->label());
    }
    if (axes == 0 || axes > std::ssize(*shape) || trailingAxes(scope, *mean, std::ssize(*shape)) != axes) {
      return refuse("its means are not over the same last axes");
    }
  }
  const auto extents = TensorType{.shape = Shape(shape->end() - axes, shape->end())}.extents();
  if (!extents) return refuse("the last axes of '{}' have no fixed size", x.name);

  Replacement replacement{.matched = found->nodes,
                          .last = &quotient,
                          .op = "LayerNormalization",
                          .inputs = {found->x, none},
                          .attributes = {{"axis", -axes}, {"epsilon", static_cast<float>(found->epsilon)}}};
  const ValueId gamma = absorbParameter(scope, "Mul", *extents, replacement);
  const ValueId beta = absorbParameter(scope, "Add", *extents, replacement);
  const auto ones = [type = x.type.element, extents = *extents] {
    return tensorOfReals(type, extents, std::vector<double>(elementCount(extents), 1));
  };
  replacement.inputs[1] =
      gamma != none ? Operand(gamma) : NewWeight{x.name + "_ones", Tensor::lazy(x.type.element, *extents, ones)};
  if (beta != none) replacement.inputs.emplace_back(beta);
  return replacement;
}

}  // namespace

const Rule layerNorm{.name = "layer-norm",
                     .description = "A normalization that is spelled out with means becomes one LayerNormalization.",
                     .match = matchLayerNorm,
                     .sinceOpset = 17};

}  // namespace fusescope::rewriting
