// Operators that only change how a tensor is indexed.

#include <algorithm>
#include <numeric>

#include "model/numeric.h"
#include "model/ops/computation.h"

namespace fusescope::ops {
namespace {

void lowerAsReshape(Builder& b) { b.result(b.stageOf(0)); }

Operator reshaping(std::string_view name, void (*infer)(Inference&), bool takesAnyRank = false) {
  return {.name = name,
          .infer = infer,
          .lower = lowerAsReshape,
          .shaping = {1},  // the new shape or the axes, for those that take them
          .follow = sameElementsAsInput,
          .takesAnyRank = takesAnyRank};
}

/// In the target, 0 copies the input's size and -1 takes up what is left.
void inferReshape(Inference& call) {
  const bool copiesZeros = !call.flag("allowzero");
  auto target = call.dims("shape", 1);
  if (!target) return;
  const std::optional<Shape>& from = call.value(0).type.shape;
  std::optional<std::size_t> open;
  for (std::size_t axis = 0; axis < target->size(); ++axis) {
    Dim& size = (*target)[axis];
    if (size == 0 && copiesZeros) {
      call.require(!from || axis < from->size(), "it copies axis {}, which the input lacks", axis);
      size = from ? (*from)[axis] : Dim();
    } else if (size == -1) {
      call.require(!open, "the new shape has more than one -1");
      open = axis;
      size = 1;
    }
  }
  const Dim count = from ? productOf(*from) : Dim();
  if (open) (*target)[*open] = count / productOf(*target);
  if (from && differ(count, productOf(*target))) {
    throw call.node().error(
        formatted("cannot reshape {} to {}", toString(*from), toString(call.dims("shape", 1).value_or(Shape()))));
  }
  call.setShape(*std::move(target));
}

void inferFlatten(Inference& call) {
  const std::int64_t listed = call.integer("axis", 1);
  const int axis = listed == call.rank(0) ? call.rank(0) : call.axis(listed, call.rank(0));
  call.setShape({productOf(call.shape(0), 0, axis), productOf(call.shape(0), axis)});
}

void inferSqueeze(Inference& call) {
  const auto axes = call.numbers("axes", 1);
  const Shape& from = call.shape(0);
  if (!axes || (axes->empty() && !numbersOf(from))) return;
  const std::vector<bool> listed = call.axisMask(*axes, call.rank(0));
  Shape shape;
  for (std::size_t axis = 0; axis < from.size(); ++axis) {
    call.require(!listed[axis] || !differ(from[axis], 1), "axis {} does not have size 1", axis);
    if (axes->empty() ? from[axis] != 1 : !listed[axis]) shape.push_back(from[axis]);
  }
  call.setShape(std::move(shape));
}

void inferUnsqueeze(Inference& call) {
  const auto axes = call.numbers("axes", 1);
  if (!axes) return;
  const std::vector<bool> added = call.axisMask(*axes, call.rank(0) + static_cast<int>(axes->size()));
  call.require(std::ranges::count(added, true) == std::ssize(*axes), "an axis is listed twice");
  Shape shape;
  auto next = call.shape(0).begin();
  for (const bool isNew : added) shape.push_back(isNew ? Dim(1) : *next++);
  call.setShape(std::move(shape));
}

Extents permutationOf(const Call& call) {
  Extents reversed(call.rank(0));
  std::ranges::iota(reversed.rbegin(), reversed.rend(), 0);
  Extents permutation = call.integers("perm", reversed);
  call.require(permutation.size() == reversed.size() && std::ranges::is_permutation(permutation, reversed),
               "'perm' is not an order of {} axes", reversed.size());
  return permutation;
}

void inferTranspose(Inference& call) {
  Shape shape;
  for (const std::int64_t axis : permutationOf(call)) shape.push_back(call.shape(0)[axis]);
  call.setShape(std::move(shape));
}

void inferExpand(Inference& call) {
  if (const auto target = call.dims(1)) call.setShape(call.broadcastShapes(call.shape(0), *target));
}

void inferTile(Inference& call) {
  Shape shape = call.shape(0);
  const auto repeats = call.dims(1).value_or(Shape(shape.size()));
  call.require(repeats.size() == shape.size(), "it has {} repeats for {} axes", repeats.size(), shape.size());
  std::ranges::transform(shape, repeats, shape.begin(), std::multiplies());
  call.setShape(std::move(shape));
}

void lowerTile(Builder& b) {
  Point at = b.axes();
  std::ranges::transform(at, b.extents(0), at.begin(), std::modulus());
  b.result(b.input(0, at));
}

std::int64_t blockSizeOf(const Call& call) {
  const std::int64_t block = call.integer("blocksize");
  call.require(block > 0, "its block size is {}", block);
  return block;
}

void requireMultiple(const Call& call, const Dim& size, const Dim& unit) {
  call.require(mayDivide(unit, size), "{} is not a multiple of {}", size.toString(), unit.toString());
}

void inferDepthToSpace(Inference& call) {
  const Shape& x = call.shape(0, 4);
  const Dim block = blockSizeOf(call);
  requireMultiple(call, x[1], block * block);
  call.setShape({x[0], x[1] / (block * block), x[2] * block, x[3] * block});
}

void lowerDepthToSpace(Builder& b) {
  const Point at = b.axes();
  const std::int64_t block = blockSizeOf(b);
  const Index cell = ((at[2] % block) * block) + (at[3] % block);
  const Index channel =
      b.text("mode", "DCR") == "DCR" ? (cell * b.resultExtents()[1]) + at[1] : (at[1] * (block * block)) + cell;
  b.result(b.input(0, {at[0], channel, at[2] / block, at[3] / block}));
}

void inferSpaceToDepth(Inference& call) {
  const Shape& x = call.shape(0, 4);
  const Dim block = blockSizeOf(call);
  requireMultiple(call, x[2], block);
  requireMultiple(call, x[3], block);
  call.setShape({x[0], x[1] * block * block, x[2] / block, x[3] / block});
}

void lowerSpaceToDepth(Builder& b) {
  const Point at = b.axes();
  const std::int64_t block = blockSizeOf(b);
  const std::int64_t channels = b.extents(0)[1];
  const Index cell = at[1] / channels;
  b.result(b.input(0, {at[0], at[1] % channels, (at[2] * block) + (cell / block), (at[3] * block) + (cell % block)}));
}

void inferBitCast(Inference& call) {
  const ElementType from = call.element(0);
  const ElementType to = typeAttribute(call, "to");
  constexpr std::int64_t wholeBytes = 8;
  call.require(
      from == ElementType::Unknown || (byteSize(to) > 0 && byteSize(from, wholeBytes) == byteSize(to, wholeBytes)),
      "{} and {} differ in width", nameOf(from), nameOf(to));
  sameShapeAsInput(call);
}

/// For the types that kernels do not compute in.
std::vector<Tensor> computeBitCast(const Computation& call) {
  const Tensor& source = call.tensor(0);
  return {Tensor::filled(call.resultType().element, source.extents(),
                         [&](std::span<std::byte> bytes) { std::ranges::copy(source.bytes(), bytes.begin()); })};
}

bool bitCastsOtherTypes(const Call& call) {
  const auto to = static_cast<ElementType>(call.node().attribute<std::int64_t>("to", 0));
  const auto isPlain = [](ElementType type) { return isNumeric(type) && !isNarrow(type); };
  return call.has(0) && (!isPlain(call.element(0)) || !isPlain(to));
}

}  // namespace

Operators viewOperators() {
  return {
      {.name = "Identity",
       .infer = [](Inference& call) { call.setType(call.value(0).type); },
       .lower = lowerAsReshape,
       .compute = [](const HostCall& call) { return std::vector{call.tensor(0)}; },
       .follow = sameElementsAsInput,
       .takesAnyRank = true,
       .takes = Operator::Takes::Anything},
      reshaping("Reshape", inferReshape, true),
      reshaping("Flatten", inferFlatten),
      reshaping("Squeeze", inferSqueeze),
      reshaping("Unsqueeze", inferUnsqueeze),
      {.name = "Transpose",
       .infer = inferTranspose,
       .lower = [](Builder& b) { b.result(b.transposed(b.stageOf(0), permutationOf(b))); }},
      {.name = "Expand",
       .infer = inferExpand,
       .lower = [](Builder& b) { b.result(b.inputBroadcast(0, b.axes())); },
       .shaping = {1}},
      {.name = "Tile", .infer = inferTile, .lower = lowerTile, .shaping = {1}},
      computedBy(computeBitCast,
                 {.name = "BitCast",
                  .infer = inferBitCast,
                  .lower = [](Builder& b) { b.result(kernel::bitcast(b.resultType().element, b.input(0, b.axes()))); },
                  .prefersHost = bitCastsOtherTypes,
                  .element = [](const Call& call) { return typeAttribute(call, "to"); },
                  .takes = Operator::Takes::Anything}),
      {.name = "DepthToSpace", .infer = inferDepthToSpace, .lower = lowerDepthToSpace},
      {.name = "SpaceToDepth", .infer = inferSpaceToDepth, .lower = lowerSpaceToDepth},
  };
}

}  // namespace fusescope::ops
