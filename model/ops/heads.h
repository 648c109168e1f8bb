#pragma once

#include <cstdint>

#include "model/ops/builder.h"

// What ONNX's attention shares with ONNX Runtime's. Queries, keys and values are [batch, heads, sequence, size].

namespace fusescope::ops {

/// From [batch, sequence, width], where the first head starts at `start`.
StageId splitHeads(Builder& builder, StageId joined, std::int64_t heads, std::int64_t size, std::int64_t start = 0);

/// The multiply-accumulates of attention over so many keys.
Dim attentionCost(const Shape& q, const Dim& keys, const Dim& valueSize);

}  // namespace fusescope::ops
