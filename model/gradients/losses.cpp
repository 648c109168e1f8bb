#include "model/gradients/losses.h"

#include <array>

namespace fusescope::gradients {
namespace {

/// An input's sizes must be numbers or names.
ValueId addTarget(Writer& w, const std::string& name, ElementType element, const Shape& shape) {
  for (const Dim& size : shape) {
    if (!size.number() && !size.name())
      throw w.refusal(formatted("its target would be {}; fix these dimensions with --dim", toString(shape)));
  }
  return w.addInput(name, {element, shape});
}

ValueId meanOfAll(Writer& w, ValueId terms) { return w.add("ReduceMean", {terms}, {{"keepdims", std::int64_t{0}}}); }

LossTerm meanSquaredError(Writer& w, ValueId y, const std::string& targetName) {
  const ValueId errors = w.add("Sub", {y, addTarget(w, targetName, ElementType::Float32, w.shape(y))});
  const ValueId loss = meanOfAll(w, w.add("Mul", {errors, errors}));
  w.setPurpose(Purpose::DataGradient);
  return {loss, w.averaged(w.times(errors, 2), y, loss)};
}

LossTerm crossEntropy(Writer& w, ValueId scores, const std::string& targetName) {
  Shape shape = w.shape(scores);
  const std::int64_t classes = shape.size() < 2 ? 0 : shape[1].number().value_or(0);
  if (classes < 2)
    throw w.refusal(formatted("cross-entropy needs two or more classes on axis 1, and it gives {}", toString(shape)));
  shape.erase(shape.begin() + 1);
  const Writer::Attributes classAxis{{"axis", std::int64_t{1}}};
  const ValueId labels = addTarget(w, targetName, ElementType::Int64, shape);
  const ValueId logs = w.add("LogSoftmax", {scores}, classAxis);
  const ValueId picked = w.add("GatherElements", {logs, w.add("Unsqueeze", {labels, w.list({1})})}, classAxis);
  const ValueId loss = w.add("Neg", {meanOfAll(w, picked)});

  w.setPurpose(Purpose::DataGradient);
  const ValueId offAndOn = w.constant(Tensor::ofFloats({2}, std::array{0.0F, 1.0F}));
  const ValueId truth = w.add("OneHot", {labels, w.list({classes}), offAndOn}, classAxis);
  return {loss, w.averaged(w.add("Sub", {w.add("Exp", {logs}), truth}), labels, loss)};
}

}  // namespace

LossTerm addLoss(Writer& w, Loss loss, ValueId output, const std::string& targetName) {
  w.setPurpose(Purpose::Loss);
  const ValueId wide = w.cast(output, ElementType::Float32);
  const LossTerm term = (loss == Loss::CrossEntropy ? crossEntropy : meanSquaredError)(w, wide, targetName);
  return {term.value, w.cast(term.gradient, w.element(output))};
}

}  // namespace fusescope::gradients
