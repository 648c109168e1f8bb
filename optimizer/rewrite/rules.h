#pragma once

#include <span>

#include "optimizer/rewrite/rule.h"

namespace fusescope::rewriting {

// Each is in the file of its name, in patterns/.
extern const Rule approximateGelu;
extern const Rule attention;
extern const Rule batchNorm;
extern const Rule bias;
extern const Rule casts;
extern const Rule commonSubexpressions;
extern const Rule concats;
extern const Rule constantFolding;
extern const Rule constantIf;
extern const Rule convSampling;
extern const Rule deadCode;
extern const Rule duplicateWeights;
extern const Rule gelu;
extern const Rule gemm;
extern const Rule groupNorm;
extern const Rule groupedHeads;
extern const Rule hardSwish;
extern const Rule identities;
extern const Rule inlining;
extern const Rule layerNorm;
extern const Rule mish;
extern const Rule movedTransposes;
extern const Rule packedHeads;
extern const Rule pads;
extern const Rule reshapes;
extern const Rule rmsNorm;
extern const Rule rotaryEmbedding;
extern const Rule scale;
extern const Rule shapeFolding;
extern const Rule siblingConvs;
extern const Rule siblingMatmuls;
extern const Rule silu;
extern const Rule skipLayerNorm;
extern const Rule slices;
extern const Rule softmax;
extern const Rule subnormalWeights;
extern const Rule transposes;
extern const Rule unflattenedProducts;
extern const Rule unusedWeights;

using Tier = std::span<const Rule* const>;

/// The rules in the order that they are tried. A tier is tried only once those before it have nothing left to do.
std::span<const Tier> tiers();

}  // namespace fusescope::rewriting
