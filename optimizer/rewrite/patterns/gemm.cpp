// MatMul(x, W) + c -> Gemm(x, W, c) for matrices, and Gemm(Transpose(a), b) -> Gemm(a, b, transA = 1).

#include "optimizer/rewrite/layouts.h"
#include "optimizer/rewrite/rules.h"

namespace fusescope::rewriting {
namespace {

constexpr int firstWithoutBias = 11;

bool isProductOfMatrices(const Scope& scope, const Node* node) {
  return isAnyOf(node, "MatMul Gemm") && scope.rank(node->input(0)) == 2 && scope.rank(node->input(1)) == 2 &&
         (scope.element(node->inputs[0]) == ElementType::Float32 ||
          scope.element(node->inputs[0]) == ElementType::Float16 ||
          scope.element(node->inputs[0]) == ElementType::Float64);
}

Outcome absorbAddend(const Scope& scope, const Node& add) {
  if (!isBinary(&add, "Add")) return NoMatch{};
  const ValueId addend = scope.constantOperand(add);
  const Node* product = scope.producer(otherInput(add, addend), "MatMul");
  if (addend == none || !isProductOfMatrices(scope, product)) return NoMatch{};
  if (!scope.broadcastsTo(addend, product->outputs[0]))
    return refuse("'{}' may be larger than the product", scope.name(addend));
  return Replacement(scope, {product, &add}).makes(add, "Gemm", {product->inputs[0], product->inputs[1], addend});
}

Outcome absorbTransposes(const Scope& scope, const Node& product) {
  if (!isProductOfMatrices(scope, &product) || (product.input(2) == none && scope.opset < firstWithoutBias))
    return NoMatch{};
  Node gemm{.inputs = product.inputs, .attributes = product.attributes};
  for (const int slot : {0, 1}) {
    const Node* transpose = scope.privateProducer(product.inputs[slot], "Transpose");
    if (orderOf(scope, transpose) != Extents{1, 0}) continue;
    const std::string_view flag = slot == 0 ? "transA" : "transB";
    setAttribute(gemm, flag, std::int64_t{product.attribute<std::int64_t>(flag, 0) == 0 ? 1 : 0});
    gemm.inputs[slot] = transpose->inputs[0];
  }
  if (gemm.inputs == product.inputs) return NoMatch{};
  return Replacement(scope, {&product}).makes(product, "Gemm", gemm.inputs, gemm.attributes);
}

Outcome matchGemm(const Scope& scope, const Node& node) {
  return node.is("Add") ? absorbAddend(scope, node) : absorbTransposes(scope, node);
}

}  // namespace

const Rule gemm{
    .about = {.name = "gemm",
              .description = "A product of two matrices takes in its bias and its Transposes, as one Gemm.",
              .kind = Kind::Algebra,
              .example = R"(
        g (float[2,4] x, float[4,3] w, float[3] w_bias) => (float[2,3] y) { p = MatMul(x, w) y = Add(p, w_bias) })"},
    .roots = "Add MatMul Gemm",
    .match = matchGemm,
};

}  // namespace fusescope::rewriting
