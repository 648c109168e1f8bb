#include "model/ops/heads.h"

namespace fusescope::ops {

StageId splitHeads(Builder& builder, StageId joined, std::int64_t heads, std::int64_t size, std::int64_t start) {
  const Extents from = builder.extentsOf(joined);
  const Extents extents{from[0], heads, from[1], size};
  const Point at = axesOf(extents);
  return builder.stage(extents, builder.load(joined, {at[0], at[2], (at[1] * size) + at[3] + start}));
}

Dim attentionCost(const Shape& q, const Dim& keys, const Dim& valueSize) {
  return productOf(q, 0, 3) * keys * (q[3] + valueSize);
}

}  // namespace fusescope::ops
