#include <algorithm>
#include <ranges>

#include "model/units.h"
#include "optimizer/dfp/times.h"
#include "optimizer/memory/mapping.h"
#include "optimizer/memory/strategies.h"
#include "optimizer/memory/weights.h"

namespace fusescope::memory {
namespace {

std::string sizeText(std::int64_t bytes) { return formatBytes(dfp::real(bytes)); }

/// Some tensors, and their whole size.
struct Tally {
  std::int64_t count = 0;
  std::int64_t bytes = 0;

  void add(std::int64_t size) {
    ++count;
    bytes += size;
  }
  /// Empty if there are none.
  [[nodiscard]] std::string text(std::string_view deed) const {
    return count == 0 ? "" : formatted("{} ({}) {}", counted(count, "tensor"), sizeText(bytes), deed);
  }
};

std::string patchesText(const Schedule& schedule) {
  Tally whole;
  std::int64_t windows = 0;
  for (const Buffer& buffer : schedule.buffers) {
    if (buffer.role != Buffer::Role::Patch) continue;
    whole.add(wholeBytesOf(schedule.program.stages[buffer.stage]));
    windows += buffer.bytes;
  }
  return whole.text(formatted("held only as windows of {}", sizeText(windows)));
}

std::string marksText(const Draft& draft, std::string_view mark) {
  const auto isRefusal = [&](const Decision& decision) { return decision.rule == mark && !decision.applied; };
  const auto first = std::ranges::find_if(draft.decisions, isRefusal);
  if (first == draft.decisions.end()) return "";
  return formatted("{} left aside: {}", counted(std::ranges::count_if(draft.decisions, isRefusal), "mark"),
                   first->reason);
}

}  // namespace

std::vector<MemoryMap::Saving> savingsOf(const Draft& draft, const MemoryMap& map) {
  const Schedule& schedule = draft.schedule;
  Tally all;
  Tally inPlace;
  Tally swapped;
  for (const MemoryMap::Block& block : map.blocks) {
    (block.isInPlace ? inPlace : all).add(block.bytes);
    if (block.kind == MemoryMap::Block::Kind::SwappedIn) swapped.add(block.bytes);
  }
  Tally recomputed;
  for (const Kernel& launch : schedule.kernels) {
    if (launch.repeats != none) recomputed.add(dfp::resultBytes(draft, launch));
  }
  const auto partialSums =
      std::ranges::count_if(draft.graph.nodes, [](const Node& node) { return node.role.starts_with(partialSumRole); });
  const auto overlapping = std::ranges::count_if(schedule.moves, &Move::overlaps);

  std::vector<MemoryMap::Saving> savings;
  const auto add = [&](std::string_view strategy, std::vector<std::string> parts, bool isPortable = false) {
    std::erase(parts, "");
    if (!parts.empty()) savings.push_back({std::string(strategy), joined(parts, "; ", std::identity()), isPortable});
  };
  if (all.bytes > schedule.arenaBytes) {
    add("reuse-buffers",
        {formatted("{} of buffers share {}", sizeText(all.bytes), sizeText(schedule.arenaBytes)),
         draft.thrift.copiedParts != Draft::Thrift::Parts::None
             ? "parts wait in buffers of their own, and are copied into their Concat"
             : "",
         draft.thrift.limitsWinograd() ? "Winograd's algorithm is held back, for smaller weights and scratch" : ""});
  }
  add("in-place", {inPlace.text("written over an operand")});
  if (draft.bytesSavedByOrder > 0) {
    add("reorder", {formatted("the order was changed, which saves {}", sizeText(draft.bytesSavedByOrder))},
        strategiesOf(draft.recipe).reordersExports);
  }
  if (partialSums > 0)
    add("split-sums", {formatted("{} stored on the way", counted(partialSums, "partial sum"))}, true);
  add("recompute", {recomputed.text("computed again"), marksText(draft, recomputeMark)});
  add("swap", {swapped.text(map.device ? "swapped to the host" : "swapped to a file"), marksText(draft, swapMark)});
  if (schedule.weightRoomBytes > 0) {
    add("stream-weights", {formatted("{} of weights pass through {}", sizeText(weightBytesIn(schedule).streamed),
                                     sizeText(schedule.weightRoomBytes))});
  }
  add("patches", {patchesText(schedule)});
  if (overlapping > 0) add("overlap-swaps", {formatted("{} beside kernels", counted(overlapping, "transfer"))});
  return savings;
}

}  // namespace fusescope::memory
