#include "optimizer/dfp/knobs.h"

#include <algorithm>
#include <ranges>

#include "model/content_hash.h"
#include "model/kernel/traversal.h"

namespace fusescope::dfp {
namespace {

std::string contractionKey(const Contraction& work) {
  Extents sizes{work.batch.extent, work.row.extent, work.column.extent};
  for (const kernel::Variable variable : work.depth) sizes.push_back(variable.extent);
  std::string key = formatted("{}-{}", sizesText(sizes), nameOf(work.left->type));
  if (work.winograd) key += formatted("-winograd{}", work.winograd->size);
  return work.packedAhead ? key : key + "-unpacked";
}

std::string nestKey(const Draft& draft, const LoopNest& nest) {
  constexpr std::size_t digits = 6;
  std::string outline;
  for (const LoopNest::Member& member : nest.members) {
    forEachNode(member.body, [&](const kernel::Expr& node) {
      outline += formatted("{} {};", nameOf(node->op), nameOf(node->type));
      if (node->op == kernel::Op::Load) outline += sizesText(draft.stage(node->stage).extents);
    });
  }
  return formatted("{}-{}", sizesText(draft.stage(nest.members.back().stage).extents),
                   contentHash(outline).substr(0, digits));
}

}  // namespace

std::string sizesText(const Extents& sizes) {
  return joined(sizes, "x", [](std::int64_t size) { return std::to_string(size); });
}

std::string shapeKey(const Draft& draft, const Kernel& launch) {
  const auto* work = std::get_if<Contraction>(&launch.work);
  return work ? contractionKey(*work) : nestKey(draft, std::get<LoopNest>(launch.work));
}

Extents chooseSizes(Draft& draft, Knob::Kind kind, std::string key, const std::vector<Extents>& candidates, NodeId node,
                    const Extents& whole) {
  std::vector<std::string> values;
  for (const Extents& sizes : candidates) {
    const auto divides = [](const auto& pair) { return std::get<0>(pair) % std::get<1>(pair) == 0; };
    values.push_back(sizesText(sizes) + (std::ranges::all_of(std::views::zip(whole, sizes), divides) ? "" : "~"));
  }
  return candidates[draft.choose(kind, std::move(key), std::move(values), node)];
}

}  // namespace fusescope::dfp
