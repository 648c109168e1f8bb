// LayerNormalization(x + skip) -> ONNX Runtime's SkipLayerNormalization(x, skip). It starts off, as ONNX Runtime does
// the same itself unless its optimizations are off.

#include "optimizer/rewrite/respelling.h"
#include "optimizer/rewrite/rules.h"

namespace fusescope::rewriting {
namespace {

Outcome matchResidualNorm(const Scope& scope, const Node& norm) {
  const Node* add = scope.producer(norm.inputs[0]);
  if (!isBinary(add, "Add") || !scope.sameShape(add->inputs[0], add->inputs[1]) || norm.outputs.size() != 1)
    return NoMatch{};
  if (!scope.forOnnxRuntime) return refuse("its operator is ONNX Runtime's own (allow it with --target onnxruntime)");
  if (scope.rank(norm.inputs[0]) != 3 || scope.axisOf(norm.inputs[0], norm.attribute<std::int64_t>("axis", -1)) != 2 ||
      scope.rank(norm.input(1)) != 1 || scope.element(norm.inputs[0]) != ElementType::Float32) {
    return refuse("it is not over the last of three axes of float32");
  }
  std::vector<ValueId> inputs = norm.inputs;
  inputs[0] = add->inputs[1];
  inputs.insert(inputs.begin(), add->inputs[0]);
  Replacement result(scope, {&norm, add});
  result.makes(norm, "SkipLayerNormalization", inputs, {{"epsilon", norm.attribute("epsilon", 1e-5F)}});
  result.nodes.back().node.domain = onnxRuntimeDomain;
  return result;
}

}  // namespace

const Rule skipLayerNorm{
    .about = {.name = "skip-layer-norm",
              .description =
                  "A residual sum and the LayerNormalization after it become one operator of ONNX Runtime's.",
              .kind = Kind::Recognition,
              .start = Start::Off,
              .example = R"(
        g (float[1,2,4] x, float[1,2,4] skip, float[4] w) => (float[1,2,4] y) { s = Add(x, skip) y = LayerNormalization(s, w) })"},
    .roots = "LayerNormalization",
    .match = matchResidualNorm,
};

}  // namespace fusescope::rewriting
