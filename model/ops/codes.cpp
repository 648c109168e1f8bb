#include "model/ops/codes.h"

#include "model/kernel/ports.h"
#include "model/narrow.h"
#include "model/numeric.h"
#include "model/ops/composition.h"
#include "model/ops/coverage.h"

namespace fusescope::ops {
namespace {

using kernel::bitcast;
using kernel::cast;
using kernel::select;

constexpr int singleMantissaBits = 23;
constexpr int singleBias = 127;
constexpr std::int64_t singleInfinity = 0x7F800000;
constexpr std::int64_t singleSign = 0x80000000;

Expr byteOf(std::int64_t value) { return kernel::integerConstant(ElementType::UInt8, value); }
Expr wordOf(std::int64_t value) { return kernel::integerConstant(ElementType::UInt32, value); }
Expr lowBits(const Expr& byte, int bits) { return apply(Op::And, byte, byteOf((1 << bits) - 1)); }
bool sharesBytes(ElementType type) { return isNarrow(type) && bitsOf(type) < 8; }

/// `magnitude` is the bits of a float32 without its sign. The code may be past the largest.
Expr nearestCodeTo(const NarrowFloat& format, const Expr& magnitude) {
  const int dropped = singleMantissaBits - format.mantissaBits;
  const Expr odd = apply(Op::And, apply(Op::ShiftRight, magnitude, wordOf(dropped)), wordOf(1));
  const Expr kept = apply(Op::ShiftRight, magnitude + wordOf((1 << (dropped - 1)) - 1) + odd, wordOf(dropped));
  const Expr normal = kept - wordOf((singleBias - format.bias) << format.mantissaBits);
  // Adding a float whose last bit is worth the least subnormal rounds to a multiple of that.
  const Expr pivot = wordOf((singleBias + dropped + 1 - format.bias) << singleMantissaBits);
  const Expr sum = bitcast(ElementType::Float32, magnitude) + bitcast(ElementType::Float32, pivot);
  const Expr leastNormal = wordOf((singleBias + 1 - format.bias) << singleMantissaBits);
  return select(apply(Op::Less, magnitude, leastNormal), bitcast(ElementType::UInt32, sum) - pivot, normal);
}

/// The code of a float8e8m0 is the exponent field of a float32.
Expr exponentCodeOf(const NarrowFloat& format, const Expr& magnitude, Rounding rounding) {
  using enum Rounding::Direction;
  constexpr std::int64_t step = 1 << singleMantissaBits;
  constexpr std::int64_t least = step / 2;  // 2^-127, which is subnormal in a float32
  const Rounding::Direction direction = rounding.powersOfTwo;
  const std::int64_t carry = direction == Up ? step - 1 : direction == Nearest ? step / 2 : 0;
  const std::int64_t firstOfCodeOne = direction == Up ? least + 1 : direction == Nearest ? least + (least / 2) : step;
  const Expr exponent = apply(Op::ShiftRight, magnitude + wordOf(carry), wordOf(singleMantissaBits));
  const Expr code = select(apply(Op::Less, magnitude, wordOf(firstOfCodeOne)), wordOf(0), exponent);
  return rounding.saturates ? code : select(apply(Op::Less, magnitude, wordOf(least)), wordOf(format.nan), code);
}

Expr floatCodeOf(const NarrowFloat& format, const Expr& value, Rounding rounding) {
  const Expr bits = bitcast(ElementType::UInt32, cast(ElementType::Float32, value));
  const Expr magnitude = apply(Op::And, bits, wordOf(singleSign - 1));
  Expr code = format.mantissaBits == 0 ? exponentCodeOf(format, magnitude, rounding) : nearestCodeTo(format, magnitude);
  code = apply(Op::Min, code, wordOf(rounding.saturates ? format.largest : format.overflow));
  Expr isNegative = apply(Op::LessEqual, wordOf(singleSign), bits);
  if (!format.hasNegativeZero) isNegative = apply(Op::And, isNegative, cast(ElementType::Bool, code));
  code = apply(Op::Or, code, select(isNegative, wordOf(format.sign), wordOf(0)));
  return cast(ElementType::UInt8, select(apply(Op::Less, wordOf(singleInfinity), magnitude), wordOf(format.nan), code));
}

/// ConstantOfShape has its element in an attribute.
std::vector<Attribute> codedAttributes(const Call& call) {
  std::vector<Attribute> coded;
  for (const Attribute& attribute : call.node().attributes) {
    const auto* tensor = std::get_if<Tensor>(&attribute.value);
    if (tensor && isNarrow(tensor->type())) coded.push_back({attribute.name, codesOf(*tensor)});
  }
  return coded;
}

}  // namespace

ElementType stagedType(ElementType type) { return isNarrow(type) ? ElementType::UInt8 : type; }

void addInput(Scope& scope, ValueId value) {
  const Value& input = scope.graph.values[value];
  const ElementType type = input.type.element;
  const Extents extents = input.type.extents().value_or(Extents());
  kernel::Program& program = scope.program;
  const StageId port =
      program.add({.name = input.name, .type = stagedType(type), .extents = kernel::portExtents(type, extents)});
  program.inputs.push_back(scope.stages[value] = port);
  if (!sharesBytes(type)) return;

  const int perByte = 8 / bitsOf(type);
  const Index place = kernel::flatten(axesOf(extents), extents);
  const Expr shift = cast(ElementType::UInt8, kernel::position((place % perByte) * bitsOf(type)));
  scope.stages[value] =
      program.add({.type = ElementType::UInt8,
                   .extents = extents,
                   .node = input.consumers.empty() ? none : input.consumers.front(),
                   .body = lowBits(apply(Op::ShiftRight, program.load(port, {place / perByte}), shift), bitsOf(type))});
}

void addOutput(Scope& scope, ValueId value) {
  const Value& output = scope.graph.values[value];
  const ElementType type = output.constant() ? output.constant()->type() : output.type.element;
  kernel::Program& program = scope.program;
  const StageId codes = scope.stageOf(value);
  const Extents extents = program.stages[codes].extents;
  if (isNarrow(type)) program.narrowOutputs[program.outputs.size()] = {type, shapeOf(extents)};
  program.outputs.push_back(codes);
  if (!sharesBytes(type)) return;

  const Extents bytes = kernel::portExtents(type, extents);
  const std::int64_t count = elementCount(extents);
  const int perByte = 8 / bitsOf(type);
  Expr byte = byteOf(0);
  for (int part = 0; part < perByte && part < count; ++part) {
    const Index place = (axesOf(bytes)[0] * perByte) + part;
    const Expr code =
        kernel::guard({place}, {count}, program.load(codes, kernel::unflatten(place, extents)), byteOf(0));
    byte = apply(Op::Or, byte, apply(Op::ShiftLeft, code, byteOf(part * bitsOf(type))));
  }
  program.outputs.back() = program.add(
      {.name = output.name, .type = ElementType::UInt8, .extents = bytes, .node = output.producer, .body = byte});
}

Expr decoded(Builder& builder, ElementType type, const Expr& held) {
  if (!isNarrow(type)) return held;
  const int count = 1 << bitsOf(type);
  if (!isNarrowFloat(type)) {
    const bool isSigned = wrappedTo(type, -1) < 0;
    const Expr half = byteOf(count / 2);
    return cast(ElementType::Int8, isSigned ? apply(Op::Xor, held, half) - half : held);
  }
  std::vector<double> values(count);
  for (int code = 0; code < count; ++code) values[code] = valueOfCode(type, code);
  const StageId table = builder.constantStage(tensorOfReals(ElementType::Float32, {count}, values));
  return builder.load(table, {Index::fromData(cast(ElementType::Int64, held), count)});
}

Expr encoded(ElementType type, const Expr& value, Rounding rounding) {
  if (!isNarrow(type)) return cast(type, value);
  return isNarrowFloat(type) ? floatCodeOf(formatOf(type), value, rounding)
                             : lowBits(cast(ElementType::UInt8, value), bitsOf(type));
}

bool touchesNarrow(const Inference& call) {
  for (std::size_t slot = 0; slot < call.inputCount(); ++slot) {
    if (call.has(slot) && isNarrow(call.element(slot))) return true;
  }
  return isNarrow(call.resultType().element);
}

void lowerOnNarrow(const Operator& op, Builder& builder) {
  Builder& b = builder;
  const bool moves = onlyMovesElements(b.node());
  b.require(moves || onlyTestsElements(b.node()), "it does not compute in narrow types");
  std::vector<StageId> inputs;
  for (std::size_t slot = 0; slot < b.inputCount(); ++slot) {
    inputs.push_back(b.has(slot) ? b.stageOf(slot) : none);
    if (!moves && b.has(slot)) inputs.back() = b.stage(b.extents(slot), decodedInput(b, slot, axesOf(b.extents(slot))));
  }
  std::vector<Attribute> attributes = codedAttributes(b);
  const std::vector<StageId> results =
      delegate(b, op, b.opset(), inputs, std::move(attributes), b.node().outputs.size());
  for (std::size_t slot = 0; slot < results.size(); ++slot) {
    if (results[slot] != none) b.result(results[slot], slot);
  }
}

}  // namespace fusescope::ops
