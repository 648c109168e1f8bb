// MatMul(x, A), MatMul(x, B), MatMul(x, C) -> Split(MatMul(x, [A B C])), with their biases; likewise for Gemm.

#include "optimizer/rewrite/rules.h"
#include "optimizer/rewrite/siblings.h"

namespace fusescope::rewriting {

const Rule siblingMatmuls{
    .about = {.name = "sibling-matmuls",
              .description = "Products of one input with several weights, such as attention's Q, K and V, become one.",
              .kind = Kind::Algebra,
              .example = R"(
        g (float[2,4] x, float[4,3] wq, float[4,3] wk, float[4,3] wv) => (float[2,3] q, float[2,3] k, float[2,3] v)
        { q = MatMul(x, wq) k = MatMul(x, wk) v = MatMul(x, wv) })"},
    .roots = "MatMul Gemm",
    .match = mergeSiblings,
};

}  // namespace fusescope::rewriting
