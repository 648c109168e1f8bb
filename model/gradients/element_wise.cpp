// Arithmetic and activations. Where it can be done, a slope is found from the result, which the next layer's filter
// gradient keeps alive anyway, so that the input need not be.

#include <numbers>

#include "model/gradients/rule.h"

namespace fusescope::gradients {
namespace {

ValueId ofIdentity(Writer& w, const Question& q) { return w.cast(q.dy, w.element(q.x())); }

ValueId ofDropout(Writer& w, const Question& q) {
  if (q.call.has(2) && q.call.numbers(2) != Extents{0}) throw w.refusal("it may drop elements at random");
  return q.dy;
}

ValueId ofSum(Writer& w, const Question& q) { return w.summedLike(q.dy, q.x()); }

ValueId ofSub(Writer& w, const Question& q) { return q.slot == 0 ? ofSum(w, q) : w.add("Neg", {ofSum(w, q)}); }

ValueId ofMul(Writer& w, const Question& q) { return w.summedLike(w.add("Mul", {q.dy, q.input(1 - q.slot)}), q.x()); }

ValueId ofDiv(Writer& w, const Question& q) {
  if (q.slot == 0) return w.summedLike(w.add("Div", {q.dy, q.input(1)}), q.x());
  return w.add("Div", {w.add("Neg", {w.summedLike(w.add("Mul", {q.dy, q.y()}), q.x())}), q.x()});
}

ValueId ofNeg(Writer& w, const Question& q) { return w.add("Neg", {q.dy}); }

ValueId ofPow(Writer& w, const Question& q) {
  if (!q.call.value(1).constant()) throw w.refusal("its exponent is not a constant");
  const ValueId exponent = w.cast(q.input(1), w.element(q.x()));
  const ValueId power = w.add("Pow", {q.x(), w.add("Sub", {exponent, w.number(1, exponent)})});
  return w.summedLike(w.add("Mul", {q.dy, w.add("Mul", {power, exponent})}), q.x());
}

ValueId ofExp(Writer& w, const Question& q) { return w.add("Mul", {q.dy, q.y()}); }

ValueId ofLog(Writer& w, const Question& q) { return w.add("Div", {q.dy, q.x()}); }

ValueId ofSqrt(Writer& w, const Question& q) { return w.add("Div", {w.times(q.dy, 0.5), q.y()}); }

ValueId ofErf(Writer& w, const Question& q) {
  const ValueId scaled = w.times(q.dy, 2 * std::numbers::inv_sqrtpi);
  return w.add("Mul", {scaled, w.add("Exp", {w.add("Neg", {w.add("Mul", {q.x(), q.x()})})})});
}

ValueId ofSigmoid(Writer& w, const Question& q) {
  return w.add("Mul", {w.add("Mul", {q.dy, q.y()}), w.add("Sub", {w.number(1, q.y()), q.y()})});
}

ValueId ofTanh(Writer& w, const Question& q) {
  return w.add("Sub", {q.dy, w.add("Mul", {w.add("Mul", {q.dy, q.y()}), q.y()})});
}

ValueId exceeds(Writer& w, ValueId value, double bound) { return w.add("Greater", {value, w.number(bound, value)}); }

ValueId liesBetween(Writer& w, ValueId value, double low, double high) {
  return w.add("And", {exceeds(w, value, low), w.add("Less", {value, w.number(high, value)})});
}

ValueId ofRelu(Writer& w, const Question& q) { return w.masked(exceeds(w, q.y(), 0), q.dy); }

ValueId ofLeakyRelu(Writer& w, const Question& q) {
  const double alpha = q.call.real("alpha", 0.01);
  return w.add("Where", {exceeds(w, alpha >= 0 ? q.y() : q.x(), 0), q.dy, w.times(q.dy, alpha)});
}

ValueId ofClip(Writer& w, const Question& q) {
  ValueId inside = q.call.has(1) ? w.add("Greater", {q.y(), q.input(1)}) : none;
  if (q.call.has(2)) {
    const ValueId below = w.add("Less", {q.y(), q.input(2)});
    inside = inside == none ? below : w.add("And", {inside, below});
  }
  return inside == none ? q.dy : w.masked(inside, q.dy);
}

ValueId ofHardSigmoid(Writer& w, const Question& q) {
  return w.masked(liesBetween(w, q.y(), 0, 1), w.times(q.dy, q.call.real("alpha", 0.2)));
}

ValueId ofHardSwish(Writer& w, const Question& q) {
  const ValueId slope = w.add("Add", {w.times(q.x(), 1.0 / 3), w.number(0.5, q.x())});
  const ValueId curved = w.masked(exceeds(w, q.x(), -3), w.add("Mul", {q.dy, slope}));
  return w.add("Where", {exceeds(w, q.x(), 3), q.dy, curved});
}

}  // namespace

Rules elementWiseRules() {
  return {
      {"Add", ofSum, 2},
      {"Cast", ofIdentity},
      {"Clip", ofClip},
      {"Div", ofDiv, 2},
      {"Dropout", ofDropout},
      {"Erf", ofErf},
      {"Exp", ofExp},
      {"HardSigmoid", ofHardSigmoid},
      {"HardSwish", ofHardSwish},
      {"Identity", ofIdentity},
      {"LeakyRelu", ofLeakyRelu},
      {"Log", ofLog},
      {"Mul", ofMul, 2},
      {"Neg", ofNeg},
      {"Pow", ofPow},
      {"Relu", ofRelu},
      {"Sigmoid", ofSigmoid},
      {"Sqrt", ofSqrt},
      {"Sub", ofSub, 2},
      {"Sum", ofSum, Rule::allInputs},
      {"Tanh", ofTanh},
  };
}

}  // namespace fusescope::gradients
