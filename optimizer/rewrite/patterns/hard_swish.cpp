// x clip(x + 3, 0, 6) / 6 -> HardSwish(x), and without the first x it is HardSigmoid(x). The clip may be a HardSigmoid
// itself, or a Relu and a Min.

#include "optimizer/rewrite/gates.h"
#include "optimizer/rewrite/rules.h"

namespace fusescope::rewriting {
namespace {

/// `clip(slope * argument + shift, 0, top)`
struct Ramp {
  std::vector<const Node*> nodes;
  double top = 1;
  double slope = 1;
  double shift = 0;
};

std::optional<Ramp> rampOf(const Scope& scope, const Node& node) {
  if (node.is("HardSigmoid")) return Ramp{{&node}, 1, node.attribute("alpha", 0.2F), node.attribute("beta", 0.5F)};
  const auto bound = [&](std::size_t slot, std::string_view name) -> std::optional<double> {
    if (const auto* number = node.find<float>(name)) return *number;
    return scope.broadcastsTo(node.input(slot), node.inputs[0]) ? scope.scalar(node.input(slot)) : std::nullopt;
  };
  const std::optional<double> top = node.is("Min") ? bound(1, "") : bound(2, "max");
  const Node* relu = scope.producer(node.inputs[0], "Relu");
  if (!top || *top <= 0 || (node.is("Min") && node.inputs.size() != 2)) return std::nullopt;
  if (relu && (node.is("Min") || bound(1, "min") == 0.0)) return Ramp{{relu, &node}, *top};
  return node.is("Clip") && bound(1, "min") == 0.0 ? std::optional(Ramp{{&node}, *top}) : std::nullopt;
}

Outcome matchHardSwish(const Scope& scope, const Node& node) {
  const std::optional<Ramp> ramp = rampOf(scope, node);
  if (!ramp) return NoMatch{};
  return Gate::around(scope, ramp->nodes, [&](Gate& gate, Cubic argument) -> Outcome {
    for (double& coefficient : argument) coefficient *= ramp->slope / ramp->top;
    argument[0] += ramp->shift / ramp->top;
    if (!gate.isClose(argument, {0.5, 1.0 / 6})) return NoMatch{};
    Outcome whole = gate.becomes({}, {0, 1 / ramp->top}, "HardSwish");
    if (!std::holds_alternative<NoMatch>(whole) || node.is("HardSigmoid")) return whole;
    return gate.becomes({}, {1 / ramp->top}, "HardSigmoid", {{"alpha", 1.0F / 6}, {"beta", 0.5F}});
  });
}

}  // namespace

const Rule hardSwish{
    .about = {.name = "hard-swish",
              .description = "x times a clipped ramp of x becomes one HardSwish node.",
              .kind = Kind::Recognition,
              .example = R"(
        g (float[4] x) => (float[4] y) <float zero = {0}, float three = {3}, float six = {6}>
        { a = Add(x, three) c = Clip(a, zero, six) m = Mul(x, c) y = Div(m, six) })"},
    .roots = "Clip HardSigmoid Min",
    .match = matchHardSwish,
};

}  // namespace fusescope::rewriting
