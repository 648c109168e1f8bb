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
  return convolution && !convolution->transposed && convolution->groups == 1 &&
         draft.stage(call.outputs[0]).extents[1] >= fewestNarrowedChannels;
}

void narrow(Draft& draft, NodeId node) { draft.remarks[node].emplace(narrowedRemark); }

bool isNarrowed(const Draft& draft, NodeId node) {
  const auto found = draft.remarks.find(node);
  return found != draft.remarks.end() && found->second.contains(narrowedRemark);
}

}  // namespace fusescope
