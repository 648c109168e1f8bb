#include "resources/samples/module.h"
#include "resources/samples/samples.h"

namespace fusescope::samples {
namespace {

constexpr std::int64_t frequencies = 128;
constexpr std::int64_t bands = 64;

/// Its gain makes the sound about as large as a quiet recording's 16-bit samples.
ValueId filterBank(const Module& scope, ValueId sound) {
  constexpr std::int64_t frame = 400;
  constexpr std::int64_t hop = 160;
  const ValueId filters = scope.weight("weight", {frequencies, 1, frame}, 0, 80);
  return scope.op("Conv", {sound, filters}, {{"strides", Extents{hop}}});
}

/// The logarithm of the power in each band. Its ends are small numbers, and its middle is not.
ValueId spectrogram(const Module& scope, ValueId sound) {
  const ValueId power = scope.op("Pow", {filterBank(scope / "filters", sound), scope.scalar(2)});
  const Module mel = scope / "bands";
  constexpr float share = 1.0F / frequencies;
  const ValueId pooled = mel.op("Conv", {power, mel.weight("weight", {bands, frequencies, 1}, share, share)});
  return scope.op("Log", {scope.op("Add", {pooled, scope.scalar(1)})});
}

ValueId temporalLayer(const Module& scope, ValueId x) {
  const std::vector inputs{x, scope.kernel({bands, bands, 3}, 3 * bands), scope.weight("bias", {bands}, 0, 0.1F)};
  return scope.op("Relu", {scope.op("Conv", inputs, {{"pads", Extents{1, 1}}})});
}

}  // namespace

Model smallSpeechModel() {
  constexpr std::int64_t words = 12;
  Draft draft;
  const Module root(draft);
  ValueId x = spectrogram(root / "spectrogram", draft.input("sound", ElementType::Float32, {1, 1, 16'000}));
  for (int layer = 0; layer < 3; ++layer) x = temporalLayer(root / "encoder" / formatted("layer.{}", layer), x);
  const Module head = root / "head";
  const ValueId pooled = head.op("Flatten", {head.op("GlobalAveragePool", {x})});
  draft.output(head.op("MatMul", {pooled, head.kernel({bands, words}, bands)}), "scores", {1, words});
  return std::move(draft).finish("small_speech");
}

}  // namespace fusescope::samples
