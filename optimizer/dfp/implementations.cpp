// Chooses who computes each heavy operator on the CPU: a generated kernel, one of Winograd's, or oneDNN.
#include <algorithm>
#include <ranges>

#include "optimizer/dfp/knobs.h"
#include "optimizer/dfp/library_calls.h"
#include "optimizer/dfp/passes.h"
#include "optimizer/dfp/winograd.h"
#include "optimizer/gpu/placement.h"
#include "optimizer/training/narrowing.h"

namespace fusescope::dfp {
namespace {

using kernel::HeavyOp;

/// With fewer, the transforms take longer than the multiplications that they save.
constexpr std::int64_t fewestWinogradChannels = 8;
/// Its weights are larger and its error is, too, so it must be clearly quicker.
constexpr double winogradHandicap = 1.15;

struct Implementation {
  std::string name;
  std::int64_t winogradSize = 0;
  bool isLibrary = false;
  double cost = 0;
};

/// Generated kernels are as quick as oneDNN's and take in any epilogue (docs/performance.md), so the library gets what
/// is not a plain sum of products: transposed convolutions whose windows overlap, and recurrences that are too long to
/// unroll.
bool libraryIsBetter(const Draft& draft, const HeavyOp& call) {
  const auto* convolution = std::get_if<kernel::Convolution>(&call.kind);
  constexpr std::int64_t mostUnrolledSteps = 128;
  if (!convolution)
    return std::holds_alternative<kernel::Lstm>(call.kind) &&
           draft.stage(call.inputs[0]).extents[0] > mostUnrolledSteps;
  const auto window = draft.stage(call.inputs[1]).extents | std::views::drop(2);
  const auto pads = [](std::int64_t pad) { return pad != 0; };
  return convolution->transposed && (!std::ranges::equal(window, convolution->strides) || convolution->groups != 1 ||
                                     std::ranges::any_of(convolution->padsBefore, pads));
}

bool suitsWinograd(const Draft& draft, const HeavyOp& call) {
  const auto* convolution = std::get_if<kernel::Convolution>(&call.kind);
  if (!convolution || convolution->transposed || convolution->groups != 1) return false;
  const kernel::Stage& weights = draft.stage(call.inputs[1]);
  return convolution->strides == Extents{1, 1} && convolution->dilations == Extents{1, 1} && weights.constant &&
         weights.extents[2] == winogradTaps && weights.extents[3] == winogradTaps &&
         std::min(weights.extents[0], weights.extents[1]) >= fewestWinogradChannels &&
         elementCount(draft.stage(call.outputs[0]).extents) > 0;
}

/// The likeliest first.
std::vector<Implementation> implementationsOf(const Draft& draft, const HeavyOp& call) {
  const HeavyKernels choice = draft.recipe.heavyKernels;
  const bool hasLibrary = choice != HeavyKernels::Generated && libraryCanRun(draft, call);
  const Implementation library{.name = "onednn", .isLibrary = true};
  if (hasLibrary && choice == HeavyKernels::OneDnn) return {library};

  std::vector<Implementation> found{{.name = "generated"}};
  if (suitsWinograd(draft, call)) {
    const Extents& result = draft.stage(call.outputs[0]).extents;
    const ConvolutionShape shape{result[0], draft.stage(call.inputs[1]).extents[1], result[1], result[2], result[3]};
    found[0].cost = convolutionCost(shape, 1, draft.target);
    for (const std::int64_t size : {2, 4}) {
      if (size > draft.thrift.largestWinograd) break;
      found.push_back({.name = formatted("winograd-{}", size),
                       .winogradSize = size,
                       .cost = winogradHandicap * convolutionCost(shape, size, draft.target)});
    }
    std::ranges::stable_sort(found, {}, &Implementation::cost);
  }
  if (hasLibrary) found.insert(libraryIsBetter(draft, call) ? found.begin() : found.end(), library);
  if (mayBeNarrowed(draft, call)) found.push_back({.name = std::string(narrowImplementation)});
  return found;
}

std::string implementationKey(const Draft& draft, const HeavyOp& call) {
  const auto shape = [&](StageId id) { return sizesText(draft.stage(id).extents); };
  const auto* convolution = std::get_if<kernel::Convolution>(&call.kind);
  const bool isDilated = convolution && elementCount(convolution->dilations) > 1;
  return formatted("implementation:{}-{}-{}{}", shape(call.inputs[0]), shape(call.inputs[1]), shape(call.outputs[0]),
                   isDilated ? "-dilated" + sizesText(convolution->dilations) : "");
}

}  // namespace

void chooseImplementations(Draft& draft) {
  for (const auto& [number, call] : std::views::enumerate(draft.schedule.program.heavyOps)) {
    const NodeId node = draft.stage(call.outputs[0]).node;
    if (gpu::isOnGpu(draft, node)) continue;
    const std::vector<Implementation> found = implementationsOf(draft, call);
    const std::vector<std::string> names(std::from_range, found | std::views::transform(&Implementation::name));
    const Implementation& chosen =
        found[draft.choose(Knob::Kind::Implementation, implementationKey(draft, call), names, node)];
    if (chosen.isLibrary) leaveToLibrary(draft, static_cast<int>(number));
    if (chosen.name == narrowImplementation) narrow(draft, node);
    if (chosen.winogradSize > 0) draft.winogradSizes[node] = chosen.winogradSize;
  }
}

}  // namespace fusescope::dfp
