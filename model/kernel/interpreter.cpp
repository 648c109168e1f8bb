// An expression is flattened into steps, and each step is done for a batch of points before the next. That spreads the
// cost of interpreting over the batch.

#include "model/kernel/interpreter.h"

#include <algorithm>
#include <deque>
#include <unordered_map>

#include "model/kernel/lanes.h"
#include "model/kernel/narrow_totals.h"
#include "model/numeric.h"

namespace fusescope::kernel {
namespace {

constexpr std::int64_t batchSize = 256;

using Integers = std::vector<std::int64_t>;
/// 1 for each point of the batch that a guard has let through.
using Mask = Integers;

/// An index, split by how often its parts change.
struct Address {
  Index perBatch;           ///< multiples of the stage's axes
  Index perTurn;            ///< the constant, and multiples of reduction variables
  Index irregular;          ///< quotients, remainders and data
  Integers base;            ///< `perBatch` at each point
  std::int64_t batch = -1;  ///< that `base` is for
  Integers sum;
};

struct Step;
using Steps = std::vector<Step*>;

struct Step {
  const Expr::Node& node;
  Lanes value;
  std::vector<const Lanes*> operands;
  std::vector<Address> addresses;
  /// A Guard's two sides, or a Reduce's body.
  std::vector<Steps> nested;
  std::unordered_map<const Expr::Node*, const Lanes*> data;  ///< what its indices read
  Mask inside;
  Mask outside;
};

class Interpreter {
 public:
  Interpreter(const Stage& stage, std::span<const Tensor> tensors)
      : m_stage(stage),
        m_tensors(tensors),
        m_width(std::min(batchSize, elementCount(stage.extents))),
        m_coordinates(stage.extents.size(), Integers(m_width)),
        m_point(stage.extents.size()) {}

  void run(std::span<std::byte> output) {
    Steps steps;
    Memo memo;
    const Lanes& result = *flatten(m_stage.body, steps, memo);
    const Mask all(m_width, 1);
    const std::int64_t count = elementCount(m_stage.extents);
    for (std::int64_t first = 0; first < count; first += m_width, ++m_batch) {
      advanceBatch();
      perform(steps, all);
      store(result, output.data(), first, std::min(m_width, count - first));
    }
  }

 private:
  /// The nodes whose values are at hand. A nested block starts from a copy, as it may not run.
  using Memo = std::unordered_map<const Expr::Node*, const Lanes*>;

  const Lanes* flatten(const Expr& expr, Steps& steps, Memo& memo) {
    if (const auto known = memo.find(expr.identity()); known != memo.end()) return known->second;
    Step& step = m_steps.emplace_back(*expr, Lanes(expr->type, m_width));
    for (const Index& index : expr->indices) flattenData(index, step, steps, memo);
    if (expr->op == Op::Load) {
      step.addresses.push_back(addressOf(offsetOf(expr->indices, rowMajorStrides(m_tensors[expr->stage].extents()))));
    } else {
      for (const Index& index : expr->indices) step.addresses.push_back(addressOf(index));
    }
    for (const Expr& operand : expr->operands) {
      if (expr->op == Op::Guard || expr->op == Op::Reduce) {
        Memo inner = expr->op == Op::Guard ? memo : Memo();
        step.operands.push_back(flatten(operand, step.nested.emplace_back(), inner));
      } else {
        step.operands.push_back(flatten(operand, steps, memo));
      }
    }
    if (expr->op == Op::Constant) {
      fill(step.value, expr);
    } else {
      steps.push_back(&step);
    }
    return memo[expr.identity()] = &step.value;
  }

  void flattenData(const Index& index, Step& owner, Steps& steps, Memo& memo) {
    for (const Index::Term& term : index.terms()) {
      if (term.operand) flattenData(*term.operand, owner, steps, memo);
      if (term.data) owner.data[term.data->identity()] = flatten(*term.data, steps, memo);
    }
  }

  static Address addressOf(const Index& index) {
    Address address{.perTurn = index.constant()};
    for (const Index::Term& term : index.terms()) {
      Index& regular = term.variable < firstReductionId ? address.perBatch : address.perTurn;
      Index& part = term.kind == Index::Term::Kind::Variable ? regular : address.irregular;
      part = part + Index(term);
    }
    return address;
  }

  static void fill(Lanes& lanes, const Expr& constant) {
    std::ranges::fill(lanes.reals, constant->real);
    std::ranges::fill(lanes.integers, constant->integer);
    lanes.narrow();
  }

  /// The last batch wraps round to the first points, so every lane is always at a real one.
  void advanceBatch() {
    for (std::int64_t lane = 0; lane < m_width; ++lane) {
      for (std::size_t axis = 0; axis < m_point.size(); ++axis) m_coordinates[axis][lane] = m_point[axis];
      for (std::size_t axis = m_point.size(); axis > 0 && ++m_point[axis - 1] == m_stage.extents[axis - 1]; --axis)
        m_point[axis - 1] = 0;
    }
  }

  [[nodiscard]] Integers valuesOf(const Index& index, const Step& step, const Mask& mask) {
    Integers sum(m_width, index.constant());
    for (const Index::Term& term : index.terms()) {
      const bool isAxis = term.kind == Index::Term::Kind::Variable && term.variable < firstReductionId;
      const Integers computed = isAxis ? Integers() : valuesOf(term, step, mask);
      const Integers& atom = isAxis ? m_coordinates.at(term.variable) : computed;
      for (std::int64_t lane = 0; lane < m_width; ++lane) sum[lane] += atom[lane] * term.scale;
    }
    return sum;
  }

  [[nodiscard]] Integers valuesOf(const Index::Term& term, const Step& step, const Mask& mask) {
    if (term.kind == Index::Term::Kind::Variable)
      return Integers(m_width, m_counters[term.variable]);  // NOLINT(modernize-return-braced-init-list)
    Integers values = term.data ? step.data.at(term.data->identity())->integers : valuesOf(*term.operand, step, mask);
    for (std::int64_t lane = 0; lane < m_width; ++lane) {
      std::int64_t& value = values[lane];
      if (term.operand) {
        const std::int64_t quotient = floorDiv(value, term.size);
        value = term.kind == Index::Term::Kind::Quotient ? quotient : value - (quotient * term.size);
      } else if (mask[lane] == 0) {
        value = 0;
      } else if (value < 0 || value >= term.size) {
        throw badInput("an index for '{}' is outside an axis of size {}", m_stage.name, term.size);
      }
    }
    return values;
  }

  /// The index at each point is the first of the pair, plus the second.
  std::pair<const std::int64_t*, std::int64_t> resolve(Address& address, const Step& step, const Mask& mask) {
    if (std::exchange(address.batch, m_batch) != m_batch) address.base = valuesOf(address.perBatch, step, mask);
    std::int64_t shift = address.perTurn.constant();
    for (const Index::Term& term : address.perTurn.terms()) shift += m_counters[term.variable] * term.scale;
    if (address.irregular == 0) return {address.base.data(), shift};
    address.sum = valuesOf(address.irregular, step, mask);
    std::ranges::transform(address.sum, address.base, address.sum.begin(), std::plus());
    return {address.sum.data(), shift};
  }

  void perform(const Steps& steps, const Mask& mask) {
    for (Step* step : steps) {
      const auto& operands = step->operands;
      switch (step->node.op) {
        case Op::Position: performPosition(*step, mask); break;
        case Op::Load: performLoad(*step, mask); break;
        case Op::Guard: performGuard(*step, mask); break;
        case Op::Reduce: performReduce(*step, mask); break;
        case Op::Select: selectLanes(operands[0]->integers, *operands[1], *operands[2], step->value); break;
        default: performArithmetic(*step);
      }
    }
  }

  static void performArithmetic(Step& step) {
    if (step.node.op == Op::Cast) {
      castLanes(*step.operands[0], step.value);
    } else if (step.node.op == Op::Bitcast) {
      bitcastLanes(*step.operands[0], step.value);
    } else if (step.operands.size() == 1) {
      unaryLanes(step.node.op, *step.operands[0], step.value);
    } else {
      binaryLanes(step.node.op, *step.operands[0], *step.operands[1], step.value);
    }
    step.value.narrow();
  }

  void performPosition(Step& step, const Mask& mask) {
    const auto [values, shift] = resolve(step.addresses[0], step, mask);
    for (std::int64_t lane = 0; lane < m_width; ++lane) step.value.integers[lane] = values[lane] + shift;
  }

  void performLoad(Step& step, const Mask& mask) {
    const Tensor& source = m_tensors[step.node.stage];
    const std::byte* elements = source.bytes().data();
    const auto size = static_cast<std::uint64_t>(source.size());
    const auto [offsets, shift] = resolve(step.addresses[0], step, mask);
    const auto gather = [&, width = m_width](auto* values, auto elementAt) {
      for (std::int64_t lane = 0; lane < width; ++lane) {
        if (mask[lane] == 0) continue;
        const std::int64_t offset = offsets[lane] + shift;
        if (static_cast<std::uint64_t>(offset) >= size)
          throw internalError("'{}' reads outside a tensor", m_stage.name);
        values[lane] = elementAt(offset);
      }
    };
    if (source.type() == ElementType::Float32) {
      gather(step.value.reals.data(), [&](std::int64_t i) { return reinterpret_cast<const float*>(elements)[i]; });
    } else if (isFloat(source.type())) {
      gather(step.value.reals.data(), [&](std::int64_t i) { return realAt(source.type(), elements, i); });
    } else {
      gather(step.value.integers.data(), [&](std::int64_t i) { return integerAt(source.type(), elements, i); });
    }
  }

  void performGuard(Step& step, const Mask& mask) {
    step.inside = mask;
    for (std::size_t i = 0; i < step.addresses.size(); ++i) {
      const auto [values, shift] = resolve(step.addresses[i], step, mask);
      const auto bound = static_cast<std::uint64_t>(step.node.bounds[i]);
      for (std::size_t lane = 0; lane < mask.size(); ++lane) {
        if (static_cast<std::uint64_t>(values[lane] + shift) >= bound) step.inside[lane] = 0;
      }
    }
    if (std::ranges::contains(step.inside, 1)) perform(step.nested[0], step.inside);
    if (!step.nested[1].empty() && step.inside != mask) {
      step.outside.resize(m_width);
      std::ranges::transform(mask, step.inside, step.outside.begin(), std::minus());
      perform(step.nested[1], step.outside);
    }
    selectLanes(step.inside, *step.operands[0], *step.operands[1], step.value);
  }

  /// The total is narrowed only at the end, so floats add up in double, but for those of 16 bits.
  void performReduce(Step& step, const Mask& mask) {
    fill(step.value, identityOf(step.node.combine, step.node.type));
    accumulate(step, step.node.variables, mask);
    step.value.narrow();
  }

  void accumulate(Step& step, std::span<const Variable> variables, const Mask& mask) {
    if (variables.empty()) {
      perform(step.nested[0], mask);
      binaryLanes(step.node.combine, step.value, *step.operands[0], step.value);
      if (roundsEachTotal(step.node)) step.value.narrow();
      return;
    }
    std::int64_t& counter = m_counters[variables[0].id];
    for (counter = 0; counter < variables[0].extent; ++counter) accumulate(step, variables.subspan(1), mask);
  }

  void store(const Lanes& result, std::byte* output, std::int64_t first, std::int64_t count) const {
    for (std::int64_t lane = 0; lane < count; ++lane) {
      if (m_stage.type == ElementType::Float32) {
        reinterpret_cast<float*>(output)[first + lane] = static_cast<float>(result.reals[lane]);
      } else if (isFloat(m_stage.type)) {
        setReal(m_stage.type, output, first + lane, result.reals[lane]);
      } else {
        setInteger(m_stage.type, output, first + lane, result.integers[lane]);
      }
    }
  }

  const Stage& m_stage;
  std::span<const Tensor> m_tensors;
  std::int64_t m_width;
  std::deque<Step> m_steps;
  std::vector<Integers> m_coordinates;  ///< of the batch's points, by axis
  Extents m_point;                      ///< the first of the next batch
  std::int64_t m_batch = 0;
  std::unordered_map<int, std::int64_t> m_counters;
};

}  // namespace

Tensor interpret(const Stage& stage, std::span<const Tensor> tensors) {
  return Tensor::filled(stage.type, stage.extents, [&](std::span<std::byte> output) {
    if (!output.empty()) Interpreter(stage, tensors).run(output);
  });
}

}  // namespace fusescope::kernel
