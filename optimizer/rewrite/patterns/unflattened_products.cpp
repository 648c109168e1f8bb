// Reshape(Gemm(Reshape(x, [-1, K]), W, b), [..., N]) -> MatMul(x, W) + b, which needs no arithmetic on shapes and shows
// the other patterns the axes that the model thinks in.

#include <algorithm>

#include "optimizer/rewrite/layouts.h"
#include "optimizer/rewrite/rules.h"

namespace fusescope::rewriting {
namespace {

/// The tensor that `rows` is a flat view of, if it has the leading axes of `result`; or else `none`.
ValueId unflattened(const Scope& scope, ValueId rows, ValueId result) {
  const Node* flatten = scope.producer(rows);
  if (!keepsOrder(scope, flatten) || scope.rank(rows) != 2) return none;
  const ValueId x = flatten->inputs[0];
  if (scope.rank(x) < 3 || scope.rank(x) != scope.rank(result) || scope.dim(x, -1) != scope.dim(rows, -1)) return none;
  return std::equal(scope.shape(x)->begin(), scope.shape(x)->end() - 1, scope.shape(result)->begin()) ? x : none;
}

Outcome matchFlattenedProduct(const Scope& scope, const Node& reshape) {
  const Node* product = scope.producer(reshape.inputs[0]);
  if (!isAnyOf(product, "Gemm MatMul") || scope.rank(product->input(1)) != 2) return NoMatch{};
  const ValueId x = unflattened(scope, product->inputs[0], reshape.outputs[0]);
  if (x == none || scope.dim(reshape.inputs[0], -1) != scope.dim(reshape.outputs[0], -1)) return NoMatch{};
  const ValueId offsets = product->input(2);
  if (product->attribute("alpha", 1.0F) != 1 || product->attribute("beta", 1.0F) != 1 ||
      product->attribute<std::int64_t>("transA", 0) != 0 ||
      (offsets != none && (scope.rank(offsets) < 0 || scope.rank(offsets) > 1))) {
    return refuse("its Gemm does more than multiply and add a row");
  }

  Replacement result(scope, {product, &reshape});
  ValueId weights = product->inputs[1];
  if (product->attribute<std::int64_t>("transB", 0) != 0)
    weights = result.add("Transpose", {weights}, {{"perm", Extents{1, 0}}});
  const ValueId plain = result.put("MatMul", {x, weights});
  return result.gives(reshape.outputs[0], offsets == none ? plain : result.add("Add", {plain, offsets}));
}

}  // namespace

const Rule unflattenedProducts{
    .about = {.name = "unflattened-products",
              .description = "A product between two Reshapes works on all the leading axes instead.",
              .kind = Kind::Algebra,
              .example = R"(
        g (float[2,3,4] x, float[4,5] w) => (float[2,3,5] y) <int64[2] flat = {-1, 4}, int64[3] back = {2, 3, 5}>
        { a = Reshape(x, flat) p = Gemm(a, w) y = Reshape(p, back) })"},
    .roots = "Reshape",
    .match = matchFlattenedProduct,
};

}  // namespace fusescope::rewriting
