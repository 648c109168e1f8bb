// LSTM, GRU and RNN, unrolled over time.

#include <algorithm>

#include "model/ops/operator.h"

namespace fusescope::ops {
namespace {

using Direction = kernel::Lstm::Direction;

constexpr std::size_t biasSlot = 3;
constexpr std::size_t sequenceLengthsSlot = 4;
constexpr std::size_t firstStateSlot = 5;
constexpr std::size_t peepholesSlot = 7;

/// One direction at one time, from which a cell works out the next states.
struct TimeStep {
  Builder& b;
  Extents extents;  ///< of a state: [1, batch, hidden]
  StageId recurrentWeights;
  StageId bias;
  StageId projected;  ///< the inputs times their weights: [time, direction, batch, gates*hidden]
  std::int64_t direction = 0;
  std::int64_t time = 0;
  std::vector<StageId> states;

  [[nodiscard]] Point at() const { return axesOf(extents); }
  [[nodiscard]] Index unitOf(std::int64_t gate) const { return at()[2] + (gate * extents[2]); }
  [[nodiscard]] Expr state(std::size_t which) const { return b.load(states[which], at()); }

  /// A state times the recurrent weights of `count` gates, from `first` on.
  [[nodiscard]] StageId times(StageId state, std::int64_t first, std::int64_t count) const {
    const Extents wide{1, extents[1], count * extents[2]};
    const Point to = axesOf(wide);
    const Variable k = b.counter(extents[2]);
    const Expr weight = b.load(recurrentWeights, {direction, to[2] + (first * extents[2]), k});
    return b.stage(wide, kernel::reduce(Op::Add, {k}, b.load(state, {0, to[1], k}) * weight));
  }
  /// The two halves of a gate's sum, each with its bias. `product` starts at gate `first`.
  [[nodiscard]] Expr fromInput(std::int64_t gate) const {
    return b.load(projected, {time, direction, at()[1], unitOf(gate)}) + b.load(bias, {direction, unitOf(gate)});
  }
  [[nodiscard]] Expr fromState(StageId product, std::int64_t gate, std::int64_t first = 0) const {
    return b.load(product, {0, at()[1], unitOf(gate - first)}) +
           b.load(bias, {direction, unitOf(gate) + (b.extentsOf(bias)[1] / 2)});
  }
  [[nodiscard]] Expr gate(StageId product, std::int64_t gate) const {
    return fromInput(gate) + fromState(product, gate);
  }
};

struct Cell {
  std::int64_t gates = 1;
  std::size_t states = 1;
  std::vector<std::string> activations;
  std::vector<StageId> (*advance)(const TimeStep&) = nullptr;
};

/// The gates are input, output, forget and cell.
std::vector<StageId> advanceLstm(const TimeStep& step) {
  const StageId product = step.times(step.states[0], 0, 4);
  const Expr added = sigmoid(step.gate(product, 0)) * apply(Op::Tanh, step.gate(product, 3));
  const StageId cell = step.b.stage(step.extents, (sigmoid(step.gate(product, 2)) * step.state(1)) + added);
  return {step.b.stage(step.extents, sigmoid(step.gate(product, 1)) * apply(Op::Tanh, step.b.load(cell, step.at()))),
          cell};
}

/// The gates are update, reset and hidden.
std::vector<StageId> advanceGru(const TimeStep& step) {
  const bool resetsLast = step.b.flag("linear_before_reset");
  const StageId product = step.times(step.states[0], 0, resetsLast ? 3 : 2);
  const Expr update = sigmoid(step.gate(product, 0));
  const Expr reset = sigmoid(step.gate(product, 1));
  const Expr recalled = resetsLast
                            ? reset * step.fromState(product, 2)
                            : step.fromState(step.times(step.b.stage(step.extents, reset * step.state(0)), 2, 1), 2, 2);
  return {step.b.stage(step.extents,
                       ((1 - update) * apply(Op::Tanh, step.fromInput(2) + recalled)) + (update * step.state(0)))};
}

std::vector<StageId> advanceRnn(const TimeStep& step) {
  return {step.b.stage(step.extents, apply(Op::Tanh, step.gate(step.times(step.states[0], 0, 1), 0)))};
}

Direction directionOf(const Call& call) {
  const std::string direction = call.text("direction", "forward");
  if (direction == "bidirectional") return Direction::Both;
  call.require(direction == "forward" || direction == "reverse", "there is no direction '{}'", direction);
  return direction == "forward" ? Direction::Forward : Direction::Reverse;
}

void inferRecurrence(Inference& call, const Cell& cell) {
  const bool batchFirst = call.flag("layout");
  const Shape& x = call.shape(0, 3);
  const Dim& time = x[batchFirst ? 1 : 0];
  const Dim& batch = x[batchFirst ? 0 : 1];
  const Dim directions = directionOf(call) == Direction::Both ? 2 : 1;
  const auto* stated = call.find<std::int64_t>("hidden_size");
  const Dim hidden = stated ? Dim(*stated) : call.shape(2, 3)[2];
  const Shape state = batchFirst ? Shape{batch, directions, hidden} : Shape{directions, batch, hidden};
  call.requireShape(1, {directions, hidden * cell.gates, x[2]});
  call.requireShape(2, {directions, hidden * cell.gates, hidden});
  if (call.has(biasSlot)) call.requireShape(biasSlot, {directions, hidden * cell.gates * 2});
  call.setShape(batchFirst ? Shape{batch, time, directions, hidden} : Shape{time, directions, batch, hidden});
  for (std::size_t i = 0; i < cell.states; ++i) {
    if (call.has(firstStateSlot + i)) call.requireShape(firstStateSlot + i, state);
    call.setShape(state, 1 + i);
  }
}

void requirePlainCell(const Builder& b, const Cell& cell, std::int64_t steps) {
  requireFloats(b);
  b.require(steps > 0, "its sequence is empty");
  b.require(!b.has(peepholesSlot) && !b.flag("input_forget"), "peepholes and coupled gates are not supported");
  const auto* activations = b.find<std::vector<std::string>>("activations");
  for (std::size_t i = 0; activations && i < activations->size(); ++i) {
    b.require((*activations)[i] == cell.activations[i % cell.activations.size()],
              "the activation '{}' is not supported", (*activations)[i]);
  }
  if (!b.has(sequenceLengthsSlot)) return;
  const Extents lengths = b.known(b.numbers(sequenceLengthsSlot), "its sequence lengths");
  b.require(std::ranges::count(lengths, steps) == std::ssize(lengths),
            "sequences of different lengths are not supported");
}

/// x, W, R, the bias and the first states: time first, and zeros for what is left out.
std::vector<StageId> recurrenceInputs(Builder& b, const Cell& cell) {
  const auto timeFirst = [&](std::size_t slot) {
    return b.flag("layout") ? b.transposed(b.stageOf(slot), {1, 0, 2}) : b.stageOf(slot);
  };
  const auto zeros = [&](const Extents& extents) { return b.constantStage(Tensor::filled(b.element(0), extents, {})); };
  const Extents r = b.extents(2);
  std::vector inputs{timeFirst(0), b.stageOf(1), b.stageOf(2),
                     b.has(biasSlot) ? b.stageOf(biasSlot) : zeros({r[0], 2 * r[1]})};
  for (std::size_t slot = firstStateSlot; slot < firstStateSlot + cell.states; ++slot) {
    inputs.push_back(b.has(slot) ? timeFirst(slot) : zeros({r[0], b.extentsOf(inputs[0])[1], r[2]}));
  }
  return inputs;
}

StageId projectInputs(Builder& b, StageId x, StageId weights) {
  const Extents w = b.extentsOf(weights);
  const Extents extents{b.extentsOf(x)[0], w[0], b.extentsOf(x)[1], w[1]};
  const Point at = axesOf(extents);
  const Variable k = b.counter(w[2]);
  return b.stage(extents,
                 kernel::reduce(Op::Add, {k}, b.load(x, {at[0], at[2], k}) * b.load(weights, {at[1], at[3], k})),
                 {0, 1, 2, 3});
}

void lowerRecurrence(Builder& b, const Cell& cell) {
  const std::vector<StageId> inputs = recurrenceInputs(b, cell);
  const std::int64_t steps = b.extentsOf(inputs[0])[0];
  requirePlainCell(b, cell, steps);
  const Extents all = b.extentsOf(inputs[4]);
  TimeStep step{b, {1, all[1], all[2]}, inputs[2], inputs[biasSlot], projectInputs(b, inputs[0], inputs[1])};

  std::vector<std::vector<StageId>> parts(1 + cell.states);  // of each output, by direction
  for (; step.direction < all[0]; ++step.direction) {
    const bool backwards = step.direction == 1 || directionOf(b) == Direction::Reverse;
    step.states.clear();
    for (const StageId first : std::span(inputs).subspan(4)) {
      step.states.push_back(b.stage(step.extents, b.load(first, {step.direction, step.at()[1], step.at()[2]})));
    }
    std::vector<StageId> history(steps);
    for (std::int64_t done = 0; done < steps; ++done) {
      step.time = backwards ? steps - 1 - done : done;
      step.states = cell.advance(step);
      history[step.time] = step.states[0];
    }
    parts[0].push_back(b.reshaped(b.concatenated(history, 0), {steps, 1, all[1], all[2]}));
    // Views, so that an output is never a stage that the steps read.
    for (std::size_t i = 0; i < cell.states; ++i) parts[1 + i].push_back(b.transposed(step.states[i], {0, 1, 2}));
  }

  std::vector<StageId> outputs;
  for (std::size_t slot = 0; slot < parts.size(); ++slot) {
    const StageId output = outputs.emplace_back(b.concatenated(parts[slot], slot == 0 ? 1 : 0));
    const Extents batchFirst = slot == 0 ? Extents{2, 0, 1, 3} : Extents{1, 0, 2};
    b.result(b.flag("layout") ? b.transposed(output, batchFirst) : output, slot);
  }
  if (b.node().is("LSTM") && b.element(0) == ElementType::Float32)
    b.addHeavyOp({kernel::Lstm{directionOf(b)}, inputs, outputs});
}

Operator recurrence(std::string_view name, const Cell& cell) {
  return {.name = name,
          .infer = [cell](Inference& call) { inferRecurrence(call, cell); },
          .lower = [cell](Builder& b) { lowerRecurrence(b, cell); },
          .macs =
              [](const Inference& call) {
                return productOf(call.shape(0), 0, 2) * (productOf(call.shape(1)) + productOf(call.shape(2)));
              },
          .harmless = {"output_sequence"},
          .note = "Default activations and whole sequences; no clipping or peepholes"};
}

}  // namespace

Operators recurrentOperators() {
  return {
      recurrence("LSTM", {.gates = 4, .states = 2, .activations = {"Sigmoid", "Tanh", "Tanh"}, .advance = advanceLstm}),
      recurrence("GRU", {.gates = 3, .activations = {"Sigmoid", "Tanh"}, .advance = advanceGru}),
      recurrence("RNN", {.activations = {"Tanh"}, .advance = advanceRnn}),
  };
}

}  // namespace fusescope::ops
