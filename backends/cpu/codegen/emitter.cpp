#include "backends/cpu/codegen/emitter.h"

#include <bit>
#include <ranges>

#include "model/kernel/traversal.h"

namespace fusescope::cpu {

using kernel::Expr;
using kernel::Index;
using kernel::Op;
using llvm::Value;

namespace {

/// Whether it casts a float32 to a few bits just after a clamp to what an int32 holds, as quantizing does.
bool isSaturated(const Expr& cast) {
  if (cast->op != Op::Cast || isFloat(cast->type) || cast->type == ElementType::Bool || byteSize(cast->type) > 2)
    return false;
  const auto clamps = [](const Expr& value, Op op) {
    return value->op == op && value->type == ElementType::Float32 && value->operands[1]->op == Op::Constant &&
           std::abs(value->operands[1]->real) < 0x1p30;
  };
  const Expr& real = cast->operands[0];
  const Expr& clamped = real->op == Op::Round ? real->operands[0] : real;
  return clamps(clamped, Op::Min) && clamps(clamped->operands[0], Op::Max);
}

}  // namespace

std::int64_t lanesOf(const Value* value) {
  const auto* vector = llvm::dyn_cast<llvm::FixedVectorType>(value->getType());
  return vector ? vector->getNumElements() : 1;
}

Scope Scope::with(int variable, Value* value, std::int64_t width) const {
  Scope inner = *this;
  inner.variables[variable] = value;
  if (width > 1) {
    inner.vectorVariable = variable;
    inner.lanes = width;
  }
  return inner;
}

Emitter::Emitter(KernelFunction& function, const Schedule& schedule, std::int64_t vectorLanes)
    : m_function(function), m_ir(function.ir()), m_arithmetic(m_ir), m_schedule(schedule), m_vectorLanes(vectorLanes) {}

Value* Emitter::spread(Value* value, std::int64_t lanes) {
  return lanesOf(value) == lanes ? value : m_ir.CreateVectorSplat(lanes, value);
}

void Emitter::match(std::span<Value*> values) {
  const std::int64_t lanes = std::ranges::max(values | std::views::transform(lanesOf));
  for (Value*& value : values) value = spread(value, lanes);
}

Value* Emitter::emit(const Expr& expr, Scope& scope) {
  if (const auto known = scope.known.find(expr.identity()); known != scope.known.end()) return known->second;
  Value* value = compute(expr, scope);
  return scope.known[expr.identity()] = value;
}

Value* Emitter::compute(const Expr& expr, Scope& scope) {
  switch (expr->op) {
    case Op::Constant: return m_arithmetic.constant(expr);
    case Op::Position: return emit(expr->indices[0], scope);
    case Op::Load: return emitLoad(expr, scope);
    case Op::Guard: return emitGuard(expr, scope);
    case Op::Reduce: return emitReduce(expr, scope);
    default: break;
  }
  if (isSaturated(expr)) return emitSaturated(expr, scope);
  std::vector<Value*> values;
  for (const Expr& operand : expr->operands) values.push_back(emit(operand, scope));
  match(values);
  const ElementType operandType = expr->operands[0]->type;
  if (expr->op == Op::Cast) return m_arithmetic.cast(operandType, expr->type, values[0]);
  if (expr->op == Op::Bitcast) return m_arithmetic.bitcast(operandType, expr->type, values[0]);
  if (expr->op == Op::Select) return m_ir.CreateSelect(values[0], values[1], values[2]);
  Value* result = m_arithmetic.apply(expr->op, operandType, values[0], values.size() > 1 ? values[1] : nullptr);
  return m_arithmetic.rounded(expr->type, result);
}

// One conversion is enough. What processors make of a NaN has only zeros in its low bits, as a Cast's result must.
Value* Emitter::emitSaturated(const Expr& cast, Scope& scope) {
  const Expr& real = cast->operands[0];
  const bool rounds = real->op == Op::Round;
  Value* clamped = emit(rounds ? real->operands[0] : real, scope);
  llvm::Type* words = clamped->getType()->getWithNewType(m_ir.getInt32Ty());
  Value* whole = rounds ? m_ir.CreateIntrinsic(llvm::Intrinsic::lrint, {words, clamped->getType()}, {clamped})
                        : m_ir.CreateFreeze(m_ir.CreateFPToSI(clamped, words));
  return m_arithmetic.cast(ElementType::Int32, cast->type, whole);
}

Value* Emitter::emit(const Index& index, Scope& scope) {
  std::array<Value*, 2> parts{m_function.integer(index.constant()), nullptr};  // the same in each lane, and the rest
  for (const Index::Term& term : index.terms()) {
    Value* value = emitTerm(term, scope);
    if (term.scale != 1) value = m_ir.CreateNSWMul(value, llvm::ConstantInt::getSigned(value->getType(), term.scale));
    Value*& part = parts[lanesOf(value) > 1 ? 1 : 0];
    part = part ? m_ir.CreateNSWAdd(part, value) : value;
  }
  return parts[1] ? m_ir.CreateNSWAdd(spread(parts[0], scope.lanes), parts[1]) : parts[0];
}

Value* Emitter::emitTerm(const Index::Term& term, Scope& scope) {
  if (term.data) return emitData(term, scope);
  if (!term.operand) {
    Value* counter = scope.variables.at(term.variable);
    if (term.variable != scope.vectorVariable) return counter;
    Value* steps = m_ir.CreateStepVector(KernelFunction::widened(m_ir.getInt64Ty(), scope.lanes));
    return m_ir.CreateNSWAdd(spread(counter, scope.lanes), steps);
  }
  // Lifted by whole divisors until it is never negative, a dividend rounds down without a test.
  const std::int64_t lift = std::max<std::int64_t>(0, -kernel::floorDiv(term.operand->range().first, term.size));
  Value* dividend = emit(*term.operand + (lift * term.size), scope);
  const auto number = [&](std::int64_t value) { return llvm::ConstantInt::get(dividend->getType(), value); };
  if (term.kind == Index::Term::Kind::Remainder) return m_ir.CreateURem(dividend, number(term.size));
  return m_ir.CreateSub(m_ir.CreateUDiv(dividend, number(term.size)), number(lift));
}

Value* Emitter::emitData(const Index::Term& term, Scope& scope) {
  Value* index = emit(*term.data, scope);
  Value* zero = llvm::Constant::getNullValue(index->getType());
  if (scope.mask && lanesOf(index) > 1) index = m_ir.CreateSelect(scope.mask, index, zero);
  Value* largest = lanesOf(index) > 1 ? m_ir.CreateIntMaxReduce(index, false) : index;  // negatives count as huge
  m_function.failWhen(m_ir.CreateICmpUGE(largest, m_function.integer(term.size)), Fault::Kind::IndexOutOfRange, largest,
                      term.size);
  return index;
}

Value* Emitter::emitInside(const Expr& guard, Scope& scope) {
  std::array<Value*, 2> tests{m_ir.getTrue(), nullptr};
  for (const auto& [index, bound] : std::views::zip(guard->indices, guard->bounds)) {
    Value* position = emit(index, scope);
    tests[1] = m_ir.CreateICmpULT(position, llvm::ConstantInt::get(position->getType(), bound));
    match(tests);
    tests[0] = m_ir.CreateAnd(tests[1], tests[0]);
  }
  return tests[0];
}

Value* Emitter::emitGuard(const Expr& guard, Scope& scope) {
  const std::int64_t lanes = uses(guard, scope.vectorVariable) ? scope.lanes : 1;
  llvm::Type* type = KernelFunction::widened(m_arithmetic.registerType(guard->type), lanes);
  Value* result = m_function.variable(type);
  Value* inside = emitInside(guard, scope);
  const auto side = [&](const Expr& value) {
    return [&] {
      Scope inner = scope;
      m_ir.CreateStore(spread(emit(value, inner), lanes), result);
    };
  };
  // Each side fills its own lanes. One that has none is skipped, since its scalar loads would not be protected.
  const auto bothSides = [&] {
    m_ir.CreateStore(llvm::Constant::getNullValue(type), result);
    for (const auto& [value, chosen] :
         {std::pair(guard->operands[1], m_ir.CreateNot(inside)), std::pair(guard->operands[0], inside)}) {
      Scope inner = scope;
      inner.mask = scope.mask ? m_ir.CreateAnd(scope.mask, chosen) : chosen;
      Value* isNeeded = m_ir.getTrue();
      if (value->op != Op::Constant) isNeeded = m_ir.CreateOrReduce(inner.mask);
      m_function.when(isNeeded, [&] {
        Value* filled = emitWide(value, inner);
        m_ir.CreateStore(m_ir.CreateSelect(chosen, filled, m_ir.CreateLoad(type, result)), result);
      });
    }
  };
  const Expr& padded = guard->operands[0];
  const auto isSmall = [](const Expr& load) { return byteSize(load->type) < 4; };
  if (lanesOf(inside) == 1) {
    m_function.when(inside, side(padded), side(guard->operands[1]));
  } else if (!contains(padded, Op::Guard) && std::ranges::any_of(loadsOf(padded), isSmall)) {
    // Few processors can mask a load of such elements, and most vectors lie inside.
    m_function.when(m_ir.CreateAndReduce(inside), side(padded), bothSides);
  } else {
    bothSides();
  }
  return m_ir.CreateLoad(type, result);
}

void Emitter::vectorLoop(int variable, Value* begin, std::int64_t count, std::int64_t width, const Scope& scope,
                         const std::function<void(Scope&)>& body) {
  const auto run = [&](Value* first, std::int64_t lanes) {
    Scope inner = scope.with(variable, first, lanes);
    body(inner);
  };
  const std::int64_t whole = count / width * width;
  m_function.loop(m_function.integer(0), m_function.integer(whole), width,
                  [&](Value* step) { run(m_ir.CreateNSWAdd(begin, step), width); });
  if (whole < count) run(m_ir.CreateNSWAdd(begin, m_function.integer(whole)), count - whole);
}

void Emitter::loops(std::span<const kernel::Variable> variables, const Scope& scope,
                    const std::function<void(const Scope&)>& body) {
  if (variables.empty()) {
    body(scope);
    return;
  }
  m_function.loop(variables[0].extent,
                  [&](Value* counter) { loops(variables.subspan(1), scope.with(variables[0].id, counter), body); });
}

std::int64_t Emitter::widthForSums(std::int64_t count) const {
  // LLVM rounds other widths up to a power of two, and runs out of registers.
  return std::min<std::int64_t>(std::bit_floor<std::uint64_t>(count), 4 * m_vectorLanes);
}

}  // namespace fusescope::cpu
