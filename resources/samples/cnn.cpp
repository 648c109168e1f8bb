#include "resources/samples/module.h"
#include "resources/samples/samples.h"

namespace fusescope::samples {
namespace {

/// An image-shaped value and how many channels it has.
struct Features {
  ValueId value;
  std::int64_t channels;
};

std::vector<Attribute> window(std::int64_t taps, std::int64_t stride) {
  return {{"kernel_shape", Extents(2, taps)}, {"pads", Extents(4, taps / 2)}, {"strides", Extents(2, stride)}};
}

/// A convolution `conv<suffix>` and its batch norm `bn<suffix>`.
Features convNorm(const Module& scope, const std::string& suffix, Features x, std::int64_t channels, std::int64_t taps,
                  std::int64_t stride = 1) {
  const Module conv = scope / ("conv" + suffix);
  const ValueId kernel = conv.kernel({channels, x.channels, taps, taps}, x.channels * taps * taps);
  const ValueId convolved = conv.op("Conv", {x.value, kernel}, window(taps, stride));
  const Module norm = scope / ("bn" + suffix);
  const std::vector inputs{convolved, norm.weight("weight", {channels}, 1, 0.2F),
                           norm.weight("bias", {channels}, 0, 0.1F), norm.weight("running_mean", {channels}, 0, 0.1F),
                           norm.weight("running_var", {channels}, 1, 0.3F)};
  return {norm.op("BatchNormalization", inputs, {{"epsilon", 1e-5F}}), channels};
}

Features relu(const Module& scope, Features x) { return {scope.op("Relu", {x.value}), x.channels}; }

Features residualBlock(const Module& scope, Features x, std::int64_t channels) {
  const bool narrows = channels != x.channels;
  const Features inner = relu(scope, convNorm(scope, "1", x, channels, 3, narrows ? 2 : 1));
  const Features branch = convNorm(scope, "2", inner, channels, 3);
  const Features skip = narrows ? convNorm(scope / "downsample", "", x, channels, 1, 2) : x;
  return relu(scope, {scope.op("Add", {branch.value, skip.value}), channels});
}

Features branchingBlock(const Module& scope, Features x) {
  const Module narrow = scope / "branch1x1";
  const Module wide = scope / "branch3x3";
  const Module pool = scope / "branch_pool";
  const Features a = relu(narrow, convNorm(narrow, "", x, 32, 1));
  const Features b = relu(wide, convNorm(wide, "", x, 64, 3));
  const Features c =
      relu(pool, convNorm(pool, "", {pool.op("AveragePool", {x.value}, window(3, 1)), x.channels}, 32, 1));
  return {scope.op("Concat", {a.value, b.value, c.value}, {{"axis", std::int64_t{1}}}),
          a.channels + b.channels + c.channels};
}

ValueId classifier(const Module& scope, Features x, std::int64_t classes) {
  const ValueId pooled = scope.op("Flatten", {scope.op("GlobalAveragePool", {x.value})});
  const Module fc = scope / "fc";
  const std::vector inputs{pooled, fc.kernel({classes, x.channels}, x.channels), fc.weight("bias", {classes}, 0, 0.1F)};
  return scope.op("Softmax", {fc.op("Gemm", inputs, {{"transB", std::int64_t{1}}})});
}

}  // namespace

Model smallCnn() {
  constexpr std::int64_t classes = 10;
  Draft draft;
  const Module root(draft);
  const Module stem = root / "stem";

  Features x{draft.input("image", ElementType::Float32, {1, 3, 160, 160}), 3};
  x = relu(stem, convNorm(stem, "", x, 32, 5, 2));
  x.value = stem.op("MaxPool", {x.value}, window(3, 2));
  x = residualBlock(root / "layer1" / "block.0", x, 32);
  x = residualBlock(root / "layer1" / "block.1", x, 32);
  x = residualBlock(root / "layer2" / "block.0", x, 64);
  x = residualBlock(root / "layer2" / "block.1", x, 64);
  x = branchingBlock(root / "mixed", x);
  draft.output(classifier(root / "head", x, classes), "probabilities", {1, classes});
  return std::move(draft).finish("small_cnn");
}

}  // namespace fusescope::samples
