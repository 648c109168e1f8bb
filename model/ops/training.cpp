// The optimizers of ai.onnx.preview.training. Each takes the learning rate and the step's number, then the tensors to
// update, their gradients and their states, one kind after the other. It gives the new tensors and states likewise.

#include "model/ops/operator.h"

namespace fusescope::ops {
namespace {

/// One element of one tensor, before a step.
struct Descent {
  Expr rate;
  Expr step;
  Expr x;
  Expr gradient;  ///< with the regularization added
  std::vector<Expr> states;

  /// `value` in all steps but the first, and 1 in that.
  [[nodiscard]] Expr afterFirstStep(const Expr& value) const {
    return kernel::select(apply(Op::Less, kernel::constant(x->type, 0), step), value, kernel::constant(x->type, 1));
  }
};

/// The new element, and its new states.
using DescentRule = std::vector<Expr> (*)(const Call&, const Descent&);

std::vector<Expr> adagrad(const Call& call, const Descent& d) {
  const Expr rate = d.rate / ((d.step * call.real("decay_factor", 0)) + 1);
  const Expr squares = d.states[0] + (d.gradient * d.gradient);
  return {d.x - (rate * d.gradient / (apply(Op::Sqrt, squares) + call.real("epsilon", 1e-6))), squares};
}

std::vector<Expr> momentum(const Call& call, const Descent& d) {
  const std::string mode = call.text("mode", "standard");
  call.require(mode == "standard" || mode == "nesterov", "there is no mode '{}'", mode);
  const double alpha = call.real("alpha", 0);
  const Expr share = d.afterFirstStep(kernel::constant(d.x->type, call.real("beta", 1)));
  const Expr velocity = (d.states[0] * alpha) + (d.gradient * share);
  return {d.x - (d.rate * (mode == "standard" ? velocity : d.gradient + (velocity * alpha))), velocity};
}

std::vector<Expr> adam(const Call& call, const Descent& d) {
  const double alpha = call.real("alpha", 0.9);
  const double beta = call.real("beta", 0.999);
  const auto unbiasing = [&](double decay) { return 1 - apply(Op::Pow, kernel::constant(d.x->type, decay), d.step); };
  const Expr rate = d.rate * d.afterFirstStep(apply(Op::Sqrt, unbiasing(beta)) / unbiasing(alpha));
  const Expr mean = (d.states[0] * alpha) + (d.gradient * (1 - alpha));
  const Expr squares = (d.states[1] * beta) + (d.gradient * d.gradient * (1 - beta));
  const Expr moved = d.x - (rate * mean / (apply(Op::Sqrt, squares) + call.real("epsilon", 1e-6)));
  return {moved * (1 - call.real("norm_coefficient_post", 0)), mean, squares};
}

constexpr std::size_t firstTensorSlot = 2;

void inferOptimizer(Inference& call, std::size_t states) {
  const std::size_t tensors = call.node().outputs.size() / (1 + states);
  call.require(call.node().outputs.size() == tensors * (1 + states) &&
                   call.inputCount() == firstTensorSlot + (tensors * (2 + states)),
               "its inputs and outputs do not pair up");
  const auto tensorOf = [&](std::size_t place) { return call.value(firstTensorSlot + (place % tensors)).type; };
  for (std::size_t slot = firstTensorSlot; slot < call.inputCount(); ++slot) {
    call.require(isFloat(call.element(slot)), "it takes floats, not {}", nameOf(call.element(slot)));
    call.requireBroadcastsTo(slot, *tensorOf(slot - firstTensorSlot).shape);
  }
  for (std::size_t slot = 0; slot < call.node().outputs.size(); ++slot) call.setType(tensorOf(slot), slot);
}

void lowerOptimizer(Builder& b, std::size_t states, DescentRule rule) {
  const std::size_t tensors = b.node().outputs.size() / (1 + states);
  for (std::size_t i = 0; i < tensors; ++i) {
    const ElementType type = b.resultType(i).element;
    const auto given = [&](std::size_t kind) {
      return kernel::cast(type, b.inputBroadcast(firstTensorSlot + (kind * tensors) + i, b.axes(i)));
    };
    Descent descent{kernel::cast(type, b.scalar(0)), kernel::cast(type, b.scalar(1)), given(0)};
    descent.gradient = (descent.x * b.real("norm_coefficient", 0)) + given(1);
    for (std::size_t state = 0; state < states; ++state) descent.states.push_back(given(2 + state));
    const std::vector<Expr> results = rule(b, descent);
    for (std::size_t kind = 0; kind < results.size(); ++kind) b.result(results[kind], (kind * tensors) + i);
  }
}

Operator optimizer(std::string_view name, std::size_t states, DescentRule rule) {
  return {.name = name,
          .domain = "ai.onnx.preview.training",
          .infer = [=](Inference& call) { inferOptimizer(call, states); },
          .lower = [=](Builder& b) { lowerOptimizer(b, states, rule); },
          .element = [](const Call& call) { return call.element(firstTensorSlot); }};
}

}  // namespace

Operators trainingOperators() {
  return {optimizer("Adagrad", 1, adagrad), optimizer("Momentum", 1, momentum), optimizer("Adam", 2, adam)};
}

}  // namespace fusescope::ops
