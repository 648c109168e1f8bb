// Weights of a few bits, packed into bytes, with a scale and a zero point for each block.

#include "model/ops/composition.h"
#include "model/ops/microsoft/families.h"
#include "model/ops/quantized.h"

namespace fusescope::ops::microsoft {
namespace {

/// Numbers of 2, 4 or 8 bits, which fill a byte from its low end.
class BitFields {
 public:
  explicit BitFields(const Call& call) : m_bits(call.integer("bits", 4)) {
    call.require(m_bits == 2 || m_bits == 4 || m_bits == 8, "weights of {} bits are not supported", m_bits);
  }

  [[nodiscard]] std::int64_t perByte() const { return 8 / m_bits; }
  /// The zero point where none is given.
  [[nodiscard]] Expr middle() const { return kernel::integerConstant(ElementType::Float32, 1 << (m_bits - 1)); }
  /// As a float32.
  [[nodiscard]] Expr field(const Expr& byte, const Index& which) const {
    if (byte->type != ElementType::UInt8) throw badInput("packed weights are uint8, not {}", nameOf(byte->type));
    const Expr shifted = apply(Op::ShiftRight, byte, kernel::cast(byte->type, kernel::position(which * m_bits)));
    return kernel::cast(ElementType::Float32,
                        apply(Op::And, shifted, kernel::integerConstant(byte->type, (1 << m_bits) - 1)));
  }
  /// At a point whose last index counts numbers, and not bytes.
  [[nodiscard]] Expr at(const Builder& b, StageId bytes, Point point) const {
    const Index place = point.back();
    point.back() = place / perByte();
    return field(b.load(bytes, point), place % perByte());
  }

 private:
  std::int64_t m_bits;
};

/// An input that may also be given flat.
StageId shapedInput(Builder& b, std::size_t slot, const Extents& extents) {
  b.require(elementCount(b.extents(slot)) == elementCount(extents), "'{}' has the shape {}, not {}", b.value(slot).name,
            toString(b.extents(slot)), toString(extents));
  return b.reshaped(b.stageOf(slot), extents);
}

/// The weights as a float32 matrix [K, N]. The inputs are [N, blocks, bytes], and [N, blocks] of scales and zero
/// points.
StageId unpackedWeights(Builder& b) {
  const BitFields fields(b);
  const std::int64_t columns = b.count("N");
  const std::int64_t depth = b.count("K");
  const std::int64_t block = b.count("block_size");
  b.require(block % fields.perByte() == 0, "its blocks do not fill whole bytes");
  const Extents blocks{columns, kernel::ceilDiv(depth, block)};

  Expr zero = fields.middle();
  if (b.has(3) && isFloat(b.element(3))) {
    zero = kernel::cast(ElementType::Float32, b.load(shapedInput(b, 3, blocks), axesOf(blocks)));
  } else if (b.has(3)) {
    zero = fields.at(b, shapedInput(b, 3, {columns, kernel::ceilDiv(blocks[1], fields.perByte())}), axesOf(blocks));
  }
  // Those that came packed are kept as bytes.
  const StageId zeros = b.stage(blocks, b.has(3) && !isFloat(b.element(3)) ? zero->operands[0] : zero);
  const StageId scales = shapedInput(b, 2, blocks);
  const StageId bytes = shapedInput(b, 1, {columns, blocks[1], block / fields.perByte()});

  const Extents extents{columns, blocks[1], block / fields.perByte(), fields.perByte()};
  const Point at = axesOf(extents);
  const Expr level = fields.field(b.load(bytes, {at[0], at[1], at[2]}), at[3]);
  const Expr steps = level - kernel::cast(level->type, b.load(zeros, {at[0], at[1]}));
  const StageId rows = b.stage(extents, steps * kernel::cast(steps->type, b.load(scales, {at[0], at[1]})));
  return b.transposed(slicedStage(b, b.reshaped(rows, {columns, blocks[1] * block}), 1, 0, depth), {1, 0});
}

void inferMatMulNBits(Inference& call) {
  Shape shape = call.shape(0);
  call.require(!shape.empty(), "it does not take scalars");
  std::ignore = call.unified(shape.back(), call.count("K"), "the width of its input and 'K'");
  shape.back() = call.count("N");
  if (call.has(5)) call.requireShape(5, {shape.back()});
  call.setShape(std::move(shape));
}

void lowerMatMulNBits(Builder& b) {
  b.require(!b.has(4), "'g_idx' is not supported");
  const StageId product = compose(b, "MatMul", {widenedInput(b, 0), unpackedWeights(b)});
  b.result(b.has(5) ? compose(b, "Add", {product, widenedInput(b, 5)}) : product);
}

/// Data of uint8 has several numbers in each element of its last axis.
Shape tableShape(const Call& call) {
  Shape shape = call.shape(0);
  call.require(!shape.empty(), "its data is a scalar");
  const BitFields fields(call);
  if (call.element(0) == ElementType::UInt8) shape.back() = shape.back() * fields.perByte();
  return shape;
}

void inferGatherBlocks(Inference& call) {
  Shape shape = tableShape(call);
  shape.insert_range(shape.erase(shape.begin() + call.axis(call.integer("gather_axis", 0), call.rank(0))),
                     call.shape(1));
  call.setShape(std::move(shape));
}

void lowerGatherBlocks(Builder& b) {
  const BitFields fields(b);
  const bool isPacked = b.element(0) == ElementType::UInt8;
  Extents extents = b.known(numbersOf(tableShape(b)), "its shapes");
  const int gathered = b.axis(b.integer("gather_axis", 0), b.rank(0));
  b.require(extents[gathered] > 0, "it picks from an empty axis");
  Point at = b.axes();
  const auto first = at.begin() + gathered;
  const Index row = wrappedIndex(b.input(1, Point(first, first + b.rank(1))), extents[gathered]);
  at.insert(at.erase(first, first + b.rank(1)), row);
  const Expr level = isPacked ? fields.at(b, b.stageOf(0), at) : realInput(b, 0, at);

  const int blocked = b.axis(b.integer("quantize_axis", 1), b.rank(0));
  const std::int64_t block = b.count("block_size", 128);
  at[blocked] = at[blocked] / block;
  extents[blocked] = kernel::ceilDiv(extents[blocked], block);
  b.requireShape(2, shapeOf(extents));
  if (isPacked) extents.back() = kernel::ceilDiv(extents.back(), fields.perByte());
  if (b.has(3)) b.requireShape(3, shapeOf(extents));
  const Expr zero = !isPacked ? realInput(b, 3, at) : b.has(3) ? fields.at(b, b.stageOf(3), at) : fields.middle();
  b.result((level - zero) * realInput(b, 2, at));
}

}  // namespace

Operators blockQuantizedOperators() {
  return {
      {.name = "MatMulNBits",
       .infer = inferMatMulNBits,
       .lower = lowerMatMulNBits,
       .macs = [](const Inference& call) { return productOf(call.shape(0)) * call.integer("N"); },
       .harmless = {"accuracy_level"},
       .note = "2, 4 or 8 bits, without `g_idx`; computed in float32, whatever `accuracy_level` allows"},
      {.name = "GatherBlockQuantized",
       .infer = inferGatherBlocks,
       .lower = lowerGatherBlocks,
       .element = [](const Call& call) { return call.element(2); },
       .takes = Operator::Takes::NarrowNumbers},
  };
}

}  // namespace fusescope::ops::microsoft
