// Normalizations, softmaxes and the reductions that they are made of.

#include "model/gradients/rule.h"

namespace fusescope::gradients {
namespace {

/// 1 / sqrt(variance + epsilon)
ValueId inverseDeviation(Writer& w, const Question& q, ValueId variance) {
  const ValueId epsilon = w.number(q.call.real("epsilon", 1e-5), variance);
  return w.add("Reciprocal", {w.add("Sqrt", {w.add("Add", {variance, epsilon})})});
}

/// The statistics are the stored ones, so y = gamma (x - mean) / deviation + beta is linear in x.
ValueId ofBatchNormalization(Writer& w, const Question& q) {
  if (q.call.flag("training_mode", q.call.gives(1))) throw w.refusal("it takes its statistics from the batch");
  const std::int64_t rank = q.call.rank(0);
  const auto alongChannels = [&](ValueId parameter) {
    Extents sizes(rank - 1, 1);
    sizes[0] = -1;
    return w.reshaped(w.cast(parameter, w.element(q.dy)), sizes);
  };
  const auto forEachChannel = [&](ValueId terms) {
    return w.cast(w.summed(terms, axesButChannels(rank), false), w.element(q.x()));
  };
  if (q.slot == 2) return forEachChannel(q.dy);
  const ValueId scale = inverseDeviation(w, q, w.cast(q.input(4), w.element(q.input(1))));
  if (q.slot == 0) return w.add("Mul", {q.dy, alongChannels(w.add("Mul", {q.input(1), scale}))});
  const ValueId centred = w.add("Sub", {q.input(0), alongChannels(q.input(3))});
  return w.add("Mul", {forEachChannel(w.add("Mul", {q.dy, centred})), scale});
}

/// With z = (x - mean) / deviation and g = gamma dy: dx = (g - mean(g) - z mean(g z)) / deviation.
ValueId ofLayerNormalization(Writer& w, const Question& q) {
  if (q.slot == 2) return w.summedLike(q.dy, q.x());
  const Extents axes = countingUp(q.call.axis(q.call.integer("axis", -1), q.call.rank(0)), q.call.rank(0));
  const auto meanOf = [&](ValueId terms) {
    const ValueId sum = w.summed(terms, axes, true);
    return w.averaged(sum, terms, sum);
  };
  const ValueId centred = w.add("Sub", {q.input(0), meanOf(q.input(0))});
  const ValueId scale = inverseDeviation(w, q, meanOf(w.add("Mul", {centred, centred})));
  const ValueId z = w.add("Mul", {centred, scale});
  if (q.slot == 1) return w.summedLike(w.add("Mul", {q.dy, z}), q.x());
  const ValueId g = w.add("Mul", {q.dy, q.input(1)});
  const ValueId shift = w.add("Add", {meanOf(g), w.add("Mul", {z, meanOf(w.add("Mul", {g, z}))})});
  return w.add("Mul", {w.add("Sub", {g, shift}), scale});
}

ValueId ofSoftmax(Writer& w, const Question& q) {
  const ValueId expected = w.summed(w.add("Mul", {q.dy, q.y()}), {q.call.integer("axis", -1)}, true);
  return w.add("Mul", {w.add("Sub", {q.dy, expected}), q.y()});
}

ValueId ofLogSoftmax(Writer& w, const Question& q) {
  const ValueId total = w.summed(q.dy, {q.call.integer("axis", -1)}, true);
  return w.add("Sub", {q.dy, w.add("Mul", {w.add("Exp", {q.y()}), total})});
}

/// Gives `gradient`, which has the shape of a reduction's result, to each element that went into it.
ValueId spreadOverReduced(Writer& w, const Question& q, ValueId gradient) {
  const std::optional<Extents> axes = q.call.numbers("axes", 1);
  if (!axes) throw w.refusal("its axes are not constants");
  if (!axes->empty() && !q.call.flag("keepdims", true)) gradient = w.add("Unsqueeze", {gradient, w.list(*axes)});
  return w.expandedLike(gradient, q.x());
}

ValueId ofReduceSum(Writer& w, const Question& q) { return spreadOverReduced(w, q, q.dy); }

ValueId ofReduceMean(Writer& w, const Question& q) { return spreadOverReduced(w, q, w.averaged(q.dy, q.x(), q.y())); }

}  // namespace

Rules normalizationRules() {
  return {
      {"BatchNormalization", ofBatchNormalization, 3},
      {"LayerNormalization", ofLayerNormalization, 3},
      {"LogSoftmax", ofLogSoftmax},
      {"ReduceMean", ofReduceMean},
      {"ReduceSum", ofReduceSum},
      {"Softmax", ofSoftmax},
  };
}

}  // namespace fusescope::gradients
