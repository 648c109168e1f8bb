#include <cmath>
#include <numbers>

#include "resources/samples/module.h"
#include "resources/samples/samples.h"

namespace fusescope::samples {
namespace {

constexpr std::int64_t vocabulary = 1000;
constexpr std::int64_t positions = 512;
constexpr std::int64_t width = 128;
constexpr std::int64_t heads = 4;
constexpr std::int64_t headWidth = width / heads;
constexpr int layers = 4;

ValueId linear(const Module& scope, ValueId x, std::int64_t from, std::int64_t to) {
  const ValueId product = scope.op("MatMul", {x, scope.kernel({from, to}, from)});
  return scope.op("Add", {scope.weight("bias", {to}, 0, 0.1F), product});
}

ValueId layerNorm(const Module& scope, ValueId x) {
  const std::vector<Attribute> lastAxis{{"axes", Extents{-1}}};
  const ValueId centred = scope.op("Sub", {x, scope.op("ReduceMean", {x}, lastAxis)});
  const ValueId variance = scope.op("ReduceMean", {scope.op("Pow", {centred, scope.scalar(2)})}, lastAxis);
  const ValueId deviation = scope.op("Sqrt", {scope.op("Add", {variance, scope.scalar(1e-5F)})});
  const ValueId scaled =
      scope.op("Mul", {scope.op("Div", {centred, deviation}), scope.weight("weight", {width}, 1, 0.2F)});
  return scope.op("Add", {scaled, scope.weight("bias", {width}, 0, 0.1F)});
}

ValueId gelu(const Module& scope, ValueId x) {
  const ValueId erf = scope.op("Erf", {scope.op("Div", {x, scope.scalar(std::numbers::sqrt2_v<float>)})});
  return scope.op("Mul", {scope.op("Mul", {x, scope.op("Add", {erf, scope.scalar(1)})}), scope.scalar(0.5F)});
}

ValueId attention(const Module& scope, ValueId x, ValueId mask) {
  const auto project = [&](const std::string& name, const Extents& order) {
    const ValueId split =
        scope.op("Reshape", {linear(scope / name, x, width, width), scope.integers({0, 0, heads, headWidth})});
    return scope.op("Transpose", {split}, {{"perm", order}});
  };
  const ValueId query = project("query", {0, 2, 1, 3});
  const ValueId key = project("key", {0, 2, 3, 1});
  const ValueId value = project("value", {0, 2, 1, 3});
  const ValueId scores =
      scope.op("Div", {scope.op("MatMul", {query, key}), scope.scalar(std::sqrt(static_cast<float>(headWidth)))});
  const ValueId weights = scope.op("Softmax", {scope.op("Add", {scores, mask})}, {{"axis", std::int64_t{-1}}});
  const ValueId context =
      scope.op("Transpose", {scope.op("MatMul", {weights, value})}, {{"perm", Extents{0, 2, 1, 3}}});
  return linear(scope / "output", scope.op("Reshape", {context, scope.integers({0, 0, width})}), width, width);
}

ValueId encoderLayer(const Module& scope, ValueId x, ValueId mask) {
  x = layerNorm(scope / "norm1", scope.op("Add", {attention(scope / "attention", x, mask), x}));
  const Module mlp = scope / "mlp";
  const ValueId hidden = gelu(mlp / "gelu", linear(mlp / "fc1", x, width, 4 * width));
  return layerNorm(scope / "norm2", scope.op("Add", {linear(mlp / "fc2", hidden, 4 * width, width), x}));
}

ValueId embeddings(const Module& scope, ValueId tokens) {
  const Module word = scope / "word";
  const ValueId words = word.op("Gather", {word.weight("weight", {vocabulary, width}, 0, 1), tokens});
  const Module place = scope / "position";
  const ValueId length = place.op("Gather", {place.op("Shape", {tokens}), place.integers({1})});
  const ValueId places = place.op(
      "Slice", {place.weight("weight", {positions, width}, 0, 0.5F), place.integers({0}), length, place.integers({0})});
  return layerNorm(scope / "norm", scope.op("Add", {words, places}));
}

/// 0 where a token is attended to, and a large negative number where it is not.
ValueId additiveMask(const Module& scope, ValueId mask) {
  const ValueId kept = scope.op("Cast", {scope.op("Unsqueeze", {mask, scope.integers({1, 2})})},
                                {{"to", static_cast<std::int64_t>(ElementType::Float32)}});
  return scope.op("Mul", {scope.op("Sub", {scope.scalar(1), kept}), scope.scalar(-10000)});
}

}  // namespace

Model smallTransformer() {
  Draft draft;
  const Module root(draft);
  const Dim batch = Dim::symbol("batch");
  const Dim sequence = Dim::symbol("sequence");
  const ValueId tokens = draft.input("input_ids", ElementType::Int64, {batch, sequence});
  const ValueId mask =
      additiveMask(root / "mask", draft.input("attention_mask", ElementType::Int64, {batch, sequence}));

  ValueId x = embeddings(root / "embeddings", tokens);
  for (int layer = 0; layer < layers; ++layer)
    x = encoderLayer(root / "encoder" / formatted("layer.{}", layer), x, mask);
  draft.output(x, "hidden_state", {batch, sequence, width});
  return std::move(draft).finish("small_transformer");
}

}  // namespace fusescope::samples
