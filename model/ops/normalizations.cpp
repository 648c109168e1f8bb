// Softmax, and the operators that rescale by a tensor's statistics.

#include <algorithm>

#include "model/ops/operator.h"

namespace fusescope::ops {
namespace {

std::vector<bool> axesFrom(int first, int rank) {
  std::vector<bool> mask(rank);
  std::fill(mask.begin() + first, mask.end(), true);
  return mask;
}

/// Before opset 13, the axes from `axis` on count as one.
std::vector<bool> softmaxAxes(const Call& call) {
  if (call.opset() < 13) return axesFrom(call.axis(call.integer("axis", 1), call.rank(0)), call.rank(0));
  return call.axisMask({call.integer("axis", -1)}, call.rank(0));
}

void inferSoftmax(Inference& call) {
  std::ignore = softmaxAxes(call);
  sameShapeAsInput(call);
}

void lowerSoftmax(Builder& b) {
  requireFloats(b);
  b.result(softmaxStages(b, b.stageOf(0), softmaxAxes(b)));
}

void lowerLogSoftmax(Builder& b) {
  requireFloats(b);
  const auto x = [&](const Point& at) { return widened(b.input(0, at)); };
  const StageId greatest = b.reduced(Op::Max, b.extents(0), softmaxAxes(b), x);
  const auto shifted = [&](const Point& at) { return x(at) - b.loadBroadcast(greatest, at); };
  const StageId sum =
      b.reduced(Op::Add, b.extents(0), softmaxAxes(b), [&](const Point& at) { return apply(Op::Exp, shifted(at)); });
  const StageId logarithm = b.stage(b.extentsOf(sum), apply(Op::Log, b.load(sum, axesOf(b.extentsOf(sum)))));
  b.result(shifted(b.axes()) - b.loadBroadcast(logarithm, b.axes()));
}

/// The statistics of a tensor over some axes, as stages that keep those axes with extent 1.
class Standardizer {
 public:
  enum class Centring : std::uint8_t { OnMean, None };

  Standardizer(Builder& b, StageId x, const std::vector<bool>& mask, Centring centring = Centring::OnMean)
      : m_builder(b), m_x(x) {
    requireFloats(b);
    const Extents extents = b.extentsOf(x);
    const auto averageOf = [&](const Element& element) {
      const StageId sum = b.reduced(Op::Add, extents, mask, element);
      m_kept = b.extentsOf(sum);
      const std::int64_t count = elementCount(extents) / std::max<std::int64_t>(elementCount(m_kept), 1);
      return b.load(sum, axesOf(m_kept)) / static_cast<double>(count);
    };
    if (centring == Centring::OnMean) {
      const Expr mean = averageOf([&](const Point& at) { return centred(at); });
      m_mean = b.stage(m_kept, mean);
    }
    m_variance = averageOf([&](const Point& at) {
      const Expr deviation = centred(at);
      return deviation * deviation;
    });
    m_inverseDeviation = b.stage(m_kept, 1 / apply(Op::Sqrt, m_variance + b.real("epsilon", 1e-5)));
  }

  [[nodiscard]] StageId mean() const { return m_mean; }
  /// Over the axes of the mean's stage.
  [[nodiscard]] const Expr& variance() const { return m_variance; }
  [[nodiscard]] StageId inverseDeviation() const { return m_inverseDeviation; }
  [[nodiscard]] Expr operator()(const Point& at) const {
    return centred(at) * m_builder.loadBroadcast(m_inverseDeviation, at);
  }

 private:
  [[nodiscard]] Expr centred(const Point& at) const {
    const Expr x = widened(m_builder.load(m_x, at));
    return m_mean == none ? x : x - m_builder.loadBroadcast(m_mean, at);
  }

  Builder& m_builder;
  StageId m_x;
  Extents m_kept;
  StageId m_mean = none;
  Expr m_variance;
  StageId m_inverseDeviation = none;
};

/// Times input 1, plus input 2 if there is one.
Expr scaledAndShifted(Builder& b, const Expr& x, const Point& at) {
  const Expr scaled = x * kernel::cast(x->type, b.inputBroadcast(1, at));
  return b.has(2) ? scaled + kernel::cast(x->type, b.inputBroadcast(2, at)) : scaled;
}

std::vector<bool> layerAxes(const Call& call) {
  return axesFrom(call.axis(call.integer("axis", -1), call.rank(0)), call.rank(0));
}

void inferLayerNormalization(Inference& call) {
  Shape shape = call.shape(0);
  call.requireBroadcastsTo(1, shape);
  if (call.has(2)) call.requireBroadcastsTo(2, shape);
  call.setShape(shape);
  std::fill(shape.begin() + call.axis(call.integer("axis", -1), call.rank(0)), shape.end(), 1);
  for (std::size_t slot = 1; slot < call.node().outputs.size(); ++slot) {
    call.setShape(shape, slot);
    call.setElement(typeAttribute(call, "stash_type", ElementType::Float32), slot);
  }
}

void lowerLayerNormalization(Builder& b) {
  const Standardizer standardized(b, b.stageOf(0), layerAxes(b));
  b.result(scaledAndShifted(b, standardized(b.axes()), b.axes()));
  b.result(standardized.mean(), 1);
  b.result(standardized.inverseDeviation(), 2);
}

void lowerRmsNormalization(Builder& b) {
  const Standardizer standardized(b, b.stageOf(0), layerAxes(b), Standardizer::Centring::None);
  b.result(scaledAndShifted(b, standardized(b.axes()), b.axes()));
}

/// Every input but the first has one element for each channel.
void inferPerChannel(Inference& call) {
  call.require(call.rank(0) >= 2, "its input has no channel axis");
  for (std::size_t slot = 1; slot < call.inputCount(); ++slot) call.requireShape(slot, {call.shape(0)[1]});
  sameShapeAsInput(call);
}

void lowerInstanceNormalization(Builder& b) {
  const Standardizer standardized(b, b.stageOf(0), axesFrom(2, b.rank(0)));
  b.result(scaledAndShifted(b, standardized(b.axes()), {b.axes()[1]}));
}

/// Scale and bias are per channel from opset 21 on. Before that they are per group, except where a pattern made the
/// node.
void inferGroupNormalization(Inference& call) {
  const std::int64_t groups = call.integer("num_groups");
  call.require(call.rank(0) >= 2, "its input has no channel axis");
  const Dim channels = call.shape(0)[1];
  call.require(groups > 0 && mayDivide(groups, channels), "its channels do not form {} groups", groups);
  const bool byGroup = call.opset() < 21 && (call.rank(1) != 1 || call.shape(1)[0] != channels);
  for (const std::size_t slot : {1, 2}) call.requireShape(slot, {byGroup ? groups : channels});
  sameShapeAsInput(call);
}

void lowerGroupNormalization(Builder& b) {
  const std::int64_t groups = b.integer("num_groups");
  Extents extents = b.extents(0);
  extents[1] /= groups;
  extents.insert(extents.begin() + 1, groups);
  const Standardizer standardized(b, b.reshaped(b.stageOf(0), extents), axesFrom(2, b.rank(0) + 1));
  const Point at = axesOf(extents);
  const Index parameter = b.extents(1)[0] == groups ? at[1] : (at[1] * extents[2]) + at[2];
  b.result(b.stage(extents, scaledAndShifted(b, standardized(at), {parameter})));
}

// BatchNormalization's inputs after the scale and the bias.
constexpr std::size_t meanSlot = 3;
constexpr std::size_t varianceSlot = 4;

/// How many axes after the first have statistics of their own: the channels, or all if `spatial` is off.
int statisticsRank(const Call& call) { return call.flag("spatial", true) || call.rank(1) == 1 ? 1 : call.rank(0) - 1; }

void inferBatchNormalization(Inference& call) {
  call.require(call.rank(0) >= 2, "its input has no channel axis");
  const Shape statistics(call.shape(0).begin() + 1, call.shape(0).begin() + 1 + statisticsRank(call));
  for (std::size_t slot = 1; slot <= varianceSlot; ++slot) {
    call.requireShape(slot, statistics);
    call.setType({call.element(meanSlot), statistics}, slot);
  }
  sameShapeAsInput(call);
}

/// The outputs after the first are the running mean and variance and, before opset 14, those of the batch.
void normalizeByBatch(Builder& b, const Point& channel) {
  std::vector<bool> mask = axesFrom(1 + statisticsRank(b), b.rank(0));
  mask[0] = true;
  const Standardizer standardized(b, b.stageOf(0), mask);
  b.result(scaledAndShifted(b, standardized(b.axes()), channel));
  const Extents statistics = b.extents(meanSlot);
  const Point at = axesOf(statistics);
  const double momentum = b.real("momentum", 0.9);
  const StageId variance = b.stage(b.extentsOf(standardized.mean()), standardized.variance());
  for (const std::size_t slot : {meanSlot, varianceSlot}) {
    const Expr current = b.load(b.reshaped(slot == meanSlot ? standardized.mean() : variance, statistics), at);
    b.result((kernel::cast(current->type, b.input(slot, at)) * momentum) + (current * (1 - momentum)), slot - 2);
    b.result(current, slot);
  }
}

void lowerBatchNormalization(Builder& b) {
  requireFloats(b);
  const Point at = b.axes();
  const Point own(at.begin() + 1, at.begin() + 1 + statisticsRank(b));
  if (b.flag("training_mode", b.gives(1))) {
    normalizeByBatch(b, own);
    return;
  }
  const Expr x = widened(b.input(0, at));
  const Extents channels = b.extents(meanSlot);
  const Point channel = axesOf(channels);
  const auto parameter = [&](std::size_t slot) { return kernel::cast(x->type, b.input(slot, channel)); };
  const Expr gamma = parameter(1);
  const StageId scale = b.stage(channels, gamma / apply(Op::Sqrt, parameter(varianceSlot) + b.real("epsilon", 1e-5)));
  const Expr beta = parameter(2);
  const StageId shift = b.stage(channels, beta - (parameter(meanSlot) * b.load(scale, channel)));
  b.result((x * b.load(scale, own)) + b.load(shift, own));
}

void lowerLpNormalization(Builder& b) {
  requireFloats(b);
  const std::int64_t p = b.integer("p", 2);
  b.require(p == 1 || p == 2, "p is {}, not 1 or 2", p);
  const StageId sum =
      b.reduced(Op::Add, b.extents(0), b.axisMask({b.integer("axis", -1)}, b.rank(0)), [&](const Point& at) {
        const Expr x = widened(b.input(0, at));
        return p == 1 ? apply(Op::Abs, x) : x * x;
      });
  const Expr total = b.loadBroadcast(sum, b.axes());
  const Expr zero = kernel::constant(total->type, 0);
  b.result(kernel::select(apply(Op::Equal, total, zero), zero,
                          widened(b.input(0, b.axes())) / (p == 1 ? total : apply(Op::Sqrt, total))));
}

void lowerLrn(Builder& b) {
  requireFloats(b);
  const std::int64_t size = b.integer("size");
  b.require(size > 0 && std::in_range<int>(size), "its size is {}", size);
  const Variable tap = b.counter(size);
  Point at = b.axes();
  at[1] = at[1] + tap - ((size - 1) / 2);
  const Expr x = widened(b.input(0, at));
  const Expr square = kernel::guard({at[1]}, {b.extents(0)[1]}, x * x, kernel::constant(x->type, 0));
  const StageId sum = b.stage(b.extents(0), kernel::reduce(Op::Add, {tap}, square));
  const Expr base = (b.load(sum, b.axes()) * (b.real("alpha", 1e-4) / static_cast<double>(size))) + b.real("bias", 1);
  b.result(widened(b.input(0, b.axes())) / apply(Op::Pow, base, kernel::constant(x->type, b.real("beta", 0.75))));
}

}  // namespace

StageId softmaxStages(Builder& builder, StageId scores, const std::vector<bool>& mask) {
  Builder& b = builder;
  const Extents extents = b.extentsOf(scores);
  const Point at = axesOf(extents);
  const auto x = [&](const Point& point) { return widened(b.load(scores, point)); };
  const StageId greatest = b.reduced(Op::Max, extents, mask, x);
  const StageId powers = b.stage(extents, apply(Op::Exp, x(at) - b.loadBroadcast(greatest, at)));
  const StageId sum = b.reduced(Op::Add, extents, mask, [&](const Point& point) { return b.load(powers, point); });
  return b.stage(extents, kernel::cast(b.load(scores, at)->type, b.load(powers, at) / b.loadBroadcast(sum, at)));
}

Operators normalizationOperators() {
  return {
      {.name = "Softmax", .infer = inferSoftmax, .lower = lowerSoftmax},
      {.name = "LogSoftmax", .infer = inferSoftmax, .lower = lowerLogSoftmax},
      {.name = "LayerNormalization",
       .infer = inferLayerNormalization,
       .lower = lowerLayerNormalization,
       .harmless = {"stash_type"}},
      {.name = "RMSNormalization",
       .infer = inferLayerNormalization,
       .lower = lowerRmsNormalization,
       .harmless = {"stash_type"}},
      {.name = "InstanceNormalization", .infer = inferPerChannel, .lower = lowerInstanceNormalization},
      {.name = "GroupNormalization",
       .infer = inferGroupNormalization,
       .lower = lowerGroupNormalization,
       .harmless = {"stash_type"}},
      {.name = "BatchNormalization",
       .infer = inferBatchNormalization,
       .lower = lowerBatchNormalization,
       .harmless = {"momentum", "is_test"}},
      {.name = "LpNormalization", .infer = sameShapeAsInput, .lower = lowerLpNormalization},
      {.name = "LRN", .infer = inferPerChannel, .lower = lowerLrn},
  };
}

}  // namespace fusescope::ops
