#include "optimizer/training/narrowing.h"

#include "optimizer/draft.h"

namespace fusescope {
namespace {

constexpr const char* narrowedRemark = "operands rounded";
/// With fewer channels, the rounded copy costs more than it saves.
constexpr std::int64_t fewestNarrowedChannels = 8;

}  // namespace

bool mayBeNarrowed(const Draft& draft, const kernel::HeavyOp& call) {
  if (!draft.recipe.edits.training || !draft.recipe.tuning.narrowTraining || !draft.target.hasBf16Products)
    return false;
  const auto* convolution = std::get_if<kernel::Convolution>(&call.kind);
  if (!convolution || convolution->transposed || convolution->groups != 1) return false;
  // The two halves of a word are neighbouring channels, or else neighbouring taps.
  const Extents& weights = draft.stage(call.inputs[1]).extents;
  bool hasPairs = weights[1] > 1;
  for (std::size_t axis = 2; axis < weights.size(); ++axis)
    hasPairs = hasPairs || (weights[axis] > 1 && convolution->dilations[axis - 2] == 1);
  return hasPairs && weights[0] >= fewestNarrowedChannels;
}

void narrow(Draft& draft, NodeId node) { draft.remarks[node].emplace(narrowedRemark); }

bool isNarrowed(const Draft& draft, NodeId node) {
  const auto found = draft.remarks.find(node);
  return found != draft.remarks.end() && found->second.contains(narrowedRemark);
}

}  // namespace fusescope
