// Conv(x, W, strides = s) -> Conv(Slice(x, steps = s), W) for a window of one element. It starts off: most kernels skip
// the unused elements for less than a copy costs.

#include <algorithm>

#include "optimizer/rewrite/layouts.h"
#include "optimizer/rewrite/rules.h"

namespace fusescope::rewriting {
namespace {

Outcome matchStridedConv(const Scope& scope, const Node& conv) {
  constexpr int firstWithSteps = 10;
  const auto strides = conv.attribute<Extents>("strides", {});
  std::vector<Cut> cuts;
  for (std::int64_t i = 0; i < std::ssize(strides); ++i) {
    if (scope.dim(conv.input(1), i + 2) != Dim(1)) return NoMatch{};
    if (strides[i] > 1) cuts.push_back({i + 2, 0, INT64_MAX, strides[i]});
  }
  if (cuts.empty()) return NoMatch{};
  if (std::ranges::any_of(conv.attribute<Extents>("pads", {}), [](std::int64_t pad) { return pad != 0; }))
    return refuse("it pads its input");
  if (scope.opset < firstWithSteps) return refuse("a Slice has no steps before opset {}", firstWithSteps);

  Replacement result(scope, {&conv});
  std::vector<ValueId> inputs = conv.inputs;
  inputs[0] = addSlice(result, inputs[0], cuts);
  Node& dense = result.copy(conv, inputs);
  dropAttribute(dense, "strides");
  return result.gives(conv.outputs[0], dense.outputs[0]);
}

}  // namespace

const Rule convSampling{
    .about = {.name = "conv-sampling",
              .description = "A strided 1×1 convolution becomes a subsampling and a dense convolution.",
              .kind = Kind::Algebra,
              .start = Start::Off,
              .example = R"(
        g (float[1,2,6,6] x, float[4,2,1,1] w) => (float[1,4,3,3] y) { y = Conv<strides=[2,2]>(x, w) })"},
    .roots = "Conv",
    .match = matchStridedConv,
};

}  // namespace fusescope::rewriting
