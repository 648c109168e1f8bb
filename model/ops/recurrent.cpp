// LSTM, GRU and RNN, unrolled over time.

#include <algorithm>

#include "model/ops/gate_functions.h"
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
  std::span<const GateFunction> functions;  ///< of this direction

  [[nodiscard]] Point at() const { return axesOf(extents); }
  [[nodiscard]] Index unitOf(std::int64_t gate) const { return at()[2] + (gate * extents[2]); }
  [[nodiscard]] Expr state(std::size_t which) const { return b.load(states[which], at()); }

  /// A state times the recurrent weights of `count` gates, from `first` on.
  [[nodiscard]] StageId times(StageId state, std::int64_t first, std::int64_t count) const {
    const Extents wide{1, extents[1], count * extents[2]};
    const Point to = axesOf(wide);
    const Variable k = b.counter(extents[2]);
    const Expr weight = b.load(recurrentWeights, {direction, to[2] + (first * extents[2]), k});
    // With an order it is a contraction, whose register tile pays once several sequences share the weights.
    return b.stage(wide, kernel::reduce(Op::Add, {k}, b.load(state, {0, to[1], k}) * weight),
                   extents[1] > 1 ? std::vector{0, 1, 2} : std::vector<int>());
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
  /// A gate's sum, clipped, through one of the direction's functions.
  [[nodiscard]] Expr activated(std::size_t function, const Expr& sum) const {
    const auto* limit = b.find<float>("clip");
    return functions[function](limit ? minOf(maxOf(sum, -*limit), *limit) : sum);
  }
};

struct Cell {
  std::int64_t gates = 1;
  std::size_t states = 1;
  std::vector<std::string> activations;
  std::vector<StageId> (*advance)(const TimeStep&) = nullptr;
};

/// The gates are input, output, forget and cell. Through peepholes, the first three see the cell too.
std::vector<StageId> advanceLstm(const TimeStep& step) {
  Builder& b = step.b;
  const StageId product = step.times(step.states[0], 0, 4);
  const auto opening = [&](std::int64_t gate, const Expr& cell) {
    const Expr sum = step.gate(product, gate);
    if (!b.has(peepholesSlot)) return step.activated(0, sum);
    return step.activated(0, sum + (widened(b.input(peepholesSlot, {step.direction, step.unitOf(gate)})) * cell));
  };
  const Expr input = opening(0, step.state(1));
  const Expr forget = b.flag("input_forget") ? 1 - input : opening(2, step.state(1));
  const StageId cell =
      b.stage(step.extents, (forget * step.state(1)) + (input * step.activated(1, step.gate(product, 3))));
  const Expr held = b.load(cell, step.at());
  return {b.stage(step.extents, opening(1, held) * step.functions[2](held)), cell};
}

/// The gates are update, reset and hidden.
std::vector<StageId> advanceGru(const TimeStep& step) {
  const bool resetsLast = step.b.flag("linear_before_reset");
  const StageId product = step.times(step.states[0], 0, resetsLast ? 3 : 2);
  const Expr update = step.activated(0, step.gate(product, 0));
  const Expr reset = step.activated(0, step.gate(product, 1));
  const Expr recalled = resetsLast
                            ? reset * step.fromState(product, 2)
                            : step.fromState(step.times(step.b.stage(step.extents, reset * step.state(0)), 2, 1), 2, 2);
  return {step.b.stage(step.extents,
                       ((1 - update) * step.activated(1, step.fromInput(2) + recalled)) + (update * step.state(0)))};
}

std::vector<StageId> advanceRnn(const TimeStep& step) {
  return {step.b.stage(step.extents, step.activated(0, step.gate(step.times(step.states[0], 0, 1), 0)))};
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
  if (call.has(sequenceLengthsSlot)) call.requireShape(sequenceLengthsSlot, {batch});
  if (call.has(peepholesSlot)) call.requireShape(peepholesSlot, {directions, hidden * 3});
  call.setShape(batchFirst ? Shape{batch, time, directions, hidden} : Shape{time, directions, batch, hidden});
  for (std::size_t i = 0; i < cell.states; ++i) {
    if (call.has(firstStateSlot + i)) call.requireShape(firstStateSlot + i, state);
    call.setShape(state, 1 + i);
  }
}

/// Whether some sequences of the batch may end early.
bool isRagged(const Builder& b, std::int64_t steps) {
  if (!b.has(sequenceLengthsSlot)) return false;
  const auto lengths = b.numbers(sequenceLengthsSlot);
  return !lengths || std::ranges::count(*lengths, steps) != std::ssize(*lengths);
}

/// `running` for the sequences that reach this time, and `ended` or else zero for the others.
StageId whileRunning(const TimeStep& step, std::int64_t time, StageId running, StageId ended = none) {
  Builder& b = step.b;
  const Point at = step.at();
  const Expr length = kernel::cast(ElementType::Int64, b.input(sequenceLengthsSlot, {at[1]}));
  const Expr value = b.load(running, at);
  const Expr otherwise = ended == none ? kernel::constant(value->type, 0) : b.load(ended, at);
  return b.stage(step.extents, kernel::select(apply(Op::Less, kernel::position(time), length), value, otherwise));
}

/// Takes the step's states through all times, and returns the hidden state at each. Past its end, a sequence keeps
/// its states and gives zeros.
std::vector<StageId> runDirection(TimeStep& step, const Cell& cell, std::int64_t steps, bool backwards) {
  const bool ragged = isRagged(step.b, steps);
  std::vector<StageId> history(steps);
  for (std::int64_t done = 0; done < steps; ++done) {
    step.time = backwards ? steps - 1 - done : done;
    const std::vector<StageId> next = cell.advance(step);
    history[step.time] = ragged ? whileRunning(step, step.time, next[0]) : next[0];
    for (std::size_t i = 0; i < next.size(); ++i)
      step.states[i] = ragged ? whileRunning(step, step.time, next[i], step.states[i]) : next[i];
  }
  if (ragged) {  // an empty sequence gives zeros, as in ONNX Runtime
    for (StageId& state : step.states) state = whileRunning(step, 0, state);
  }
  return history;
}

/// Whether it is the LSTM that libraries have.
bool isPlainLstm(const Builder& b, const Cell& cell, std::int64_t steps) {
  return b.node().is("LSTM") && b.element(0) != ElementType::Float64 && !b.has(peepholesSlot) &&
         !b.flag("input_forget") && !b.find<float>("clip") && hasDefaultGateFunctions(b, cell.activations) &&
         !isRagged(b, steps);
}

/// x, W, R, the bias and the first states: time first, widened, and zeros for what is left out.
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
  for (StageId& input : inputs) input = b.widenedStage(input);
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
  requireFloats(b);
  const std::vector<StageId> inputs = recurrenceInputs(b, cell);
  const std::int64_t steps = b.extentsOf(inputs[0])[0];
  b.require(steps > 0, "its sequence is empty");
  constexpr std::int64_t mostSteps = 100'000;  // each has stages of its own
  b.require(steps <= mostSteps, "its sequence has {} steps, and the most is {}", steps, mostSteps);
  const Extents all = b.extentsOf(inputs[4]);
  const std::vector<GateFunction> functions = gateFunctionsOf(b, cell.activations, all[0]);
  TimeStep step{b, {1, all[1], all[2]}, inputs[2], inputs[biasSlot], projectInputs(b, inputs[0], inputs[1])};

  std::vector<std::vector<StageId>> parts(1 + cell.states);  // of each output, by direction
  for (; step.direction < all[0]; ++step.direction) {
    const bool backwards = step.direction == 1 || directionOf(b) == Direction::Reverse;
    step.functions = std::span(functions).subspan(step.direction * cell.activations.size());
    step.states.clear();
    for (const StageId first : std::span(inputs).subspan(4)) {
      step.states.push_back(b.stage(step.extents, b.load(first, {step.direction, step.at()[1], step.at()[2]})));
    }
    const std::vector<StageId> history = runDirection(step, cell, steps, backwards);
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
  if (isPlainLstm(b, cell, steps)) b.addHeavyOp({kernel::Lstm{directionOf(b)}, inputs, outputs});
}

Operator recurrence(std::string_view name, const Cell& cell) {
  return {.name = name,
          .infer = [cell](Inference& call) { inferRecurrence(call, cell); },
          .lower = [cell](Builder& b) { lowerRecurrence(b, cell); },
          .macs =
              [](const Inference& call) {
                return productOf(call.shape(0), 0, 2) * (productOf(call.shape(1)) + productOf(call.shape(2)));
              },
          .harmless = {"output_sequence"}};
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
