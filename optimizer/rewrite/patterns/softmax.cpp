// exp(z) / sum(exp(z)) -> Softmax(x), where z is x or x - max(x); and Softmax(x - max(x)) -> Softmax(x).

#include "optimizer/rewrite/rules.h"

namespace fusescope::rewriting {
namespace {

constexpr int firstOnOneAxis = 13;

/// The one axis that a reduction is over and keeps, or -1.
std::int64_t reducedAxis(const Scope& scope, const Node& reduction) {
  const std::optional<Extents> axes = scope.list(reduction, 1, "axes");
  if (!axes || axes->size() != 1 || reduction.attribute<std::int64_t>("keepdims", 1) == 0) return -1;
  return scope.axisOf(reduction.input(0), axes->front());
}

/// x, if the value is `x - max(x)` on this axis; or else the value itself.
ValueId unshifted(const Scope& scope, ValueId value, std::int64_t axis) {
  const Node* sub = scope.producer(value);
  const Node* max = isBinary(sub, "Sub") ? scope.producer(sub->inputs[1], "ReduceMax") : nullptr;
  return max && axis >= 0 && max->input(0) == sub->inputs[0] && reducedAxis(scope, *max) == axis ? sub->inputs[0]
                                                                                                 : value;
}

Outcome matchSoftmax(const Scope& scope, const Node& node) {
  if (node.is("Softmax")) {
    const std::int64_t axis = scope.axisOf(node.inputs[0], node.attribute<std::int64_t>("axis", -1));
    const ValueId x = scope.opset < firstOnOneAxis ? node.inputs[0] : unshifted(scope, node.inputs[0], axis);
    return x == node.inputs[0] ? Outcome(NoMatch{}) : rewired(scope, node, {x});
  }
  const Node* exp = isBinary(&node, "Div") ? scope.producer(node.inputs[0], "Exp") : nullptr;
  const Node* sum = exp ? scope.producer(node.inputs[1], "ReduceSum") : nullptr;
  if (!sum || sum->input(0) != node.inputs[0]) return NoMatch{};
  const std::int64_t axis = reducedAxis(scope, *sum);
  if (axis < 0) return refuse("its sum is not over one axis that it keeps");
  if (scope.opset < firstOnOneAxis && axis != scope.rank(node.inputs[0]) - 1) {
    return refuse("before opset {}, Softmax also works on the axes after its own", firstOnOneAxis);
  }
  return Replacement(scope, {exp, sum, &node})
      .makes(node, "Softmax", {unshifted(scope, exp->inputs[0], axis)}, {{"axis", axis}});
}

}  // namespace

const Rule softmax{
    .about = {.name = "softmax",
              .description = "Exponentials that are divided by their sum become one Softmax.",
              .kind = Kind::Recognition,
              .example = R"(
        g (float[2,4] x) => (float[2,4] y) <int64[1] last = {-1}>
        { m = ReduceMax(x, last) d = Sub(x, m) e = Exp(d) s = ReduceSum(e, last) y = Div(e, s) })"},
    .roots = "Div Softmax",
    .match = matchSoftmax,
};

}  // namespace fusescope::rewriting
