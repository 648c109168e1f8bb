// Layer normalizations, with the sums that come before them in a transformer.

#include "model/ops/composition.h"
#include "model/ops/microsoft/families.h"

namespace fusescope::ops::microsoft {
namespace {

std::vector<Attribute> transformerEpsilon(const Call& call) {
  return {{"epsilon", static_cast<float>(call.real("epsilon", 1e-12))}};
}

/// Outputs 1 and 2 are the mean and the inverse deviation, and 3 is the sum that was normalized.
void inferSkipNorm(Inference& call) {
  Shape shape = call.shape(0);
  call.require(!shape.empty(), "it does not take scalars");
  for (std::size_t slot = 1; slot < call.inputCount(); ++slot) {
    if (call.has(slot)) call.requireBroadcastsTo(slot, shape);
  }
  call.setShape(shape);
  call.setShape(shape, 3);
  shape.back() = 1;
  for (const std::size_t slot : {1, 2}) call.setType({ElementType::Float32, shape}, slot);
}

/// The inputs are x, what skips, gamma, beta where it is centred, and a bias.
void lowerSkipNorm(Builder& b, bool isCentred) {
  const std::size_t biasSlot = isCentred ? 4 : 3;
  const Point at = b.axes();
  Expr sum = widened(b.input(0, at));
  sum = sum + widened(b.inputBroadcast(1, at));
  if (b.has(biasSlot)) sum = sum + widened(b.inputBroadcast(biasSlot, at));
  const StageId sums = b.stage(b.extents(0), sum);
  const std::vector<StageId> results =
      delegate(b, standardOperator(isCentred ? "LayerNormalization" : "RMSNormalization"), composedOpset,
               {sums, b.stageOf(2), isCentred && b.has(3) ? b.stageOf(3) : none}, transformerEpsilon(b), 3);
  for (std::size_t slot = 0; slot < results.size(); ++slot) {
    if (results[slot] != none) b.result(results[slot], slot);
  }
  b.result(sums, 3);
}

// The inputs of EmbedLayerNormalization.
constexpr std::size_t wordIdsSlot = 0;
constexpr std::size_t segmentIdsSlot = 1;
constexpr std::size_t wordTableSlot = 2;
constexpr std::size_t positionTableSlot = 3;
constexpr std::size_t segmentTableSlot = 4;
constexpr std::size_t gammaSlot = 5;
constexpr std::size_t betaSlot = 6;
constexpr std::size_t tokenMaskSlot = 7;
constexpr std::size_t positionIdsSlot = 8;

/// Output 1 is the number of tokens of each sequence that the mask leaves, and 2 is the sum that was normalized.
void inferEmbedNorm(Inference& call) {
  const Shape& ids = call.shape(wordIdsSlot, 2);
  Dim width = call.shape(wordTableSlot, 2)[1];
  for (const std::size_t slot : {positionTableSlot, segmentTableSlot}) {
    if (call.has(slot)) width = call.unified(width, call.shape(slot, 2)[1], "the widths of its tables");
  }
  for (const std::size_t slot : {segmentIdsSlot, tokenMaskSlot, positionIdsSlot}) {
    if (call.has(slot)) call.requireBroadcastsTo(slot, ids);
  }
  for (const std::size_t slot : {0, 2}) call.setShape({ids[0], ids[1], width}, slot);
  call.setType({ElementType::Int32, Shape{ids[0]}}, 1);
}

void lowerEmbedNorm(Builder& b) {
  const Point at = b.axes();
  const auto row = [&](std::size_t tableSlot, std::size_t idsSlot) {
    const std::int64_t rows = b.extents(tableSlot)[0];
    b.require(rows > (b.has(idsSlot) ? 0 : b.resultExtents()[1] - 1), "'{}' has only {} rows", b.value(tableSlot).name,
              rows);
    const Index place =
        b.has(idsSlot)
            ? Index::fromData(kernel::cast(ElementType::Int64, b.inputBroadcast(idsSlot, {at[0], at[1]})), rows)
            : at[1];
    return widened(b.load(b.stageOf(tableSlot), {place, at[2]}));
  };
  Expr sum = row(wordTableSlot, wordIdsSlot);
  sum = sum + row(positionTableSlot, positionIdsSlot);
  if (b.has(segmentIdsSlot)) sum = sum + row(segmentTableSlot, segmentIdsSlot);
  const StageId sums = b.stage(b.resultExtents(), sum);
  b.result(compose(b, "LayerNormalization", {sums, b.stageOf(gammaSlot), b.stageOf(betaSlot)}, transformerEpsilon(b)));
  b.result(b.reduced(Op::Add, b.extents(wordIdsSlot), {false, true},
                     [&](const Point& token) {
                       if (!b.has(tokenMaskSlot)) return kernel::constant(ElementType::Int32, 0);
                       const Expr mask = b.inputBroadcast(tokenMaskSlot, token);
                       return kernel::cast(ElementType::Int32, apply(Op::Equal, mask, kernel::constant(mask->type, 1)));
                     }),
           1);
  b.result(sums, 2);
}

}  // namespace

Operators layerNormOperators() {
  constexpr std::string_view withoutStatistics = "Without the statistics that training asks for";
  return {
      {.name = "SkipLayerNormalization", .infer = inferSkipNorm, .lower = [](Builder& b) { lowerSkipNorm(b, true); }},
      {.name = "SkipSimplifiedLayerNormalization",
       .infer = inferSkipNorm,
       .lower = [](Builder& b) { lowerSkipNorm(b, false); },
       .note = withoutStatistics},
      {.name = "SimplifiedLayerNormalization",
       .infer = [](Inference& call) { standardOperator("RMSNormalization").infer(call); },
       .lower = [](Builder& b) { b.result(delegate(b, "RMSNormalization", {b.stageOf(0), b.stageOf(1)})); },
       .element = [](const Call& call) { return call.element(1); },
       .note = withoutStatistics},
      {.name = "EmbedLayerNormalization",
       .infer = inferEmbedNorm,
       .lower = lowerEmbedNorm,
       .element = [](const Call& call) { return call.element(wordTableSlot); },
       .harmless = {"mask_index_type"}},
  };
}

}  // namespace fusescope::ops::microsoft
