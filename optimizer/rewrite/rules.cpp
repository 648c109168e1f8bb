#include "optimizer/rewrite/rules.h"

#include <array>

namespace fusescope::rewriting {

std::span<const Tier> tiers() {
  // Tidying, which the others count on: constants are weights, nothing is computed twice, and no reader is dead.
  static constexpr std::array tidying{&inlining,
                                      &constantIf,
                                      &constantFolding,
                                      &identities,
                                      &deadCode,
                                      &unusedWeights,
                                      &shapeFolding,
                                      &duplicateWeights,
                                      &commonSubexpressions,
                                      &casts,
                                      &concats,
                                      &transposes,
                                      &unflattenedProducts,
                                      &reshapes};
  // Recognition, before anything disturbs the exporters' spellings.
  static constexpr std::array recognition{&gelu,    &silu,    &hardSwish,       &mish,      &groupNorm,   &layerNorm,
                                          &rmsNorm, &softmax, &rotaryEmbedding, &attention, &groupedHeads};
  static constexpr std::array algebra{
      &packedHeads,   &slices,          &pads,           &batchNorm,    &scale,        &bias,
      &gemm,          &movedTransposes, &siblingMatmuls, &siblingConvs, &convSampling, &approximateGelu,
      &skipLayerNorm, &subnormalWeights};
  static constexpr std::array<Tier, 3> all{tidying, recognition, algebra};
  return all;
}

}  // namespace fusescope::rewriting
