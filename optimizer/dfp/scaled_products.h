#pragma once

#include "optimizer/draft.h"

namespace fusescope::dfp {

/// Takes the scales of dequantized factors out of a stage's sum of products. If both factors are bytes, what is left
/// is a sum of int32, as MatMulInteger and ConvInteger have:
///
///     sum((a - za)*sa * (b - zb)*sb)   becomes   float32(sum((int32(a) - za) * (int32(b) - zb))) * (sa*sb)
///
/// Leaves any other stage alone. It may add stages.
void factorOutScales(Draft& draft, StageId id);

/// The Reduce that a stage's body is, or scales; null if there is none.
kernel::Expr sumIn(const kernel::Expr& body);
/// The body, with `sum` in place of that Reduce.
kernel::Expr withSum(const kernel::Expr& body, const kernel::Expr& sum);

}  // namespace fusescope::dfp
