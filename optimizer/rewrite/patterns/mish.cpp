// x tanh(softplus(x)) -> Mish(x). Softplus may be log(1 + exp(x)), and PyTorch puts x itself in its place above 20,
// where the two are the same float.

#include "optimizer/rewrite/gates.h"
#include "optimizer/rewrite/rules.h"

namespace fusescope::rewriting {
namespace {

/// The nodes that compute the value as the softplus of the first one's input. Empty if it is something else.
std::vector<const Node*> softplusOf(const Scope& scope, ValueId value) {
  if (const Node* softplus = scope.producer(value, "Softplus")) return {softplus};
  const Node* log = scope.producer(value, "Log");
  const Node* add = log ? scope.producer(log->input(0)) : nullptr;
  const auto sum = scope.withNumber(add, "Add");
  const Node* exp = sum && sum->number == 1 ? scope.producer(sum->tensor, "Exp") : nullptr;
  return exp ? std::vector{exp, add, log} : std::vector<const Node*>();
}

Outcome matchMish(const Scope& scope, const Node& tanh) {
  constexpr double linearFrom = 15;
  const Node* where = scope.producer(tanh.inputs[0], "Where");
  std::vector<const Node*> curve = softplusOf(scope, where ? where->input(2) : tanh.inputs[0]);
  if (curve.empty()) return NoMatch{};
  if (where) {
    const Node* test = scope.producer(where->input(0));
    const auto limit = scope.withNumber(test, "Greater");
    if (!limit || limit->tensor != curve[0]->input(0) || where->input(1) != limit->tensor) return NoMatch{};
    if (limit->number < linearFrom) return refuse("its softplus is cut off at {}", limit->number);
    curve.insert(curve.end(), {test, where});
  }
  curve.push_back(&tanh);
  return Gate::around(scope, curve, [](Gate& gate, const Cubic& argument) {
    return argument == Cubic{0, 1} ? gate.becomes({}, {0, 1}, "Mish") : NoMatch{};
  });
}

}  // namespace

const Rule mish{
    .about = {.name = "mish",
              .description = "x times the Tanh of its Softplus becomes one Mish node.",
              .kind = Kind::Recognition,
              .example = R"(
        g (float[4] x) => (float[4] y) { s = Softplus(x) t = Tanh(s) y = Mul(x, t) })"},
    .roots = "Tanh",
    .match = matchMish,
};

}  // namespace fusescope::rewriting
