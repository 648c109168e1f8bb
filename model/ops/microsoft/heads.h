#pragma once

#include <cstdint>

#include "model/ops/heads.h"

// What ONNX Runtime's attention operators share.

namespace fusescope::ops::microsoft {

/// The size of each of so many heads.
Dim headSize(const Call& call, const Dim& width, std::int64_t heads);

/// Attention with the node's 'scale', as [batch, sequence, heads, size]. `bias` is added to the scores, if it is given.
StageId attend(Builder& builder, StageId q, StageId k, StageId v, StageId bias, double softcap = 0);
/// A bias whose element is `formula` of a point of the scores, stored without the axes that it does not depend on.
StageId scoreBias(Builder& builder, const Extents& scores, const Element& formula);

}  // namespace fusescope::ops::microsoft
