#pragma once

#include <cstdint>
#include <functional>

#include "model/ops/operator.h"

// What the attention operators share. Queries, keys and values are [batch, heads, sequence, size].

namespace fusescope::ops::microsoft {

/// An attribute that counts heads.
std::int64_t headCount(const Call& call, std::string_view attribute);
/// The size of each of so many heads.
Dim headSize(const Call& call, const Dim& width, std::int64_t heads);

/// From [batch, sequence, width], where the first head starts at `start`.
StageId splitHeads(Builder& builder, StageId joined, std::int64_t heads, std::int64_t size, std::int64_t start = 0);

/// Attention with the node's 'scale', as [batch, sequence, heads, size]. `bias` is added to the scores, if it is given.
StageId attend(Builder& builder, StageId q, StageId k, StageId v, StageId bias, double softcap = 0);
/// A bias whose element is `formula` of a point of the scores, stored without the axes that it does not depend on.
StageId scoreBias(Builder& builder, const Extents& scores, const Element& formula);

/// The multiply-accumulates of attention over so many keys.
Dim attentionCost(const Shape& q, const Dim& keys, const Dim& valueSize);

}  // namespace fusescope::ops::microsoft
