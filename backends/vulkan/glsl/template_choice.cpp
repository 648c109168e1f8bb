#include "backends/vulkan/glsl/template_choice.h"

#include <algorithm>
#include <numeric>

#include "model/kernel/traversal.h"
#include "optimizer/gpu/narrow_operands.h"

namespace fusescope::vulkan {
namespace {

using kernel::ceilDiv;
using kernel::Expr;

/// The longest sum of products of bytes that cannot overflow an int.
constexpr std::int64_t longestByteSum = 1 << 15;

std::int64_t stagedElements(const Workgroup& tile) { return (tile.rows + tile.columns) * std::int64_t{tile.depth}; }

/// `stagedBytes` are the operands'. Slices meet in a vec4 each.
TemplateChoice withOwnSums(ProductTemplate kind, const Contraction& work, std::int64_t stagedBytes) {
  const Workgroup& tile = work.workgroup;
  return {.kind = kind,
          .tile = tile,
          .threads = tile.threads(),
          .sharedBytes = stagedBytes + (16L * (tile.slices > 1 ? tile.threads() : 1)),
          .turns = work.depthSize() / (kind == ProductTemplate::Direct ? 4 : 1) / tile.slices};
}

/// If the device's matrices divide the tile. Each subgroup gets as many of them.
std::optional<TemplateChoice> cooperative(const Contraction& work, const Capabilities& device) {
  if (!device.matrices) return {};
  const Workgroup& tile = work.workgroup;
  const auto [rows, columns, depth] = *device.matrices;
  if (tile.rows % rows != 0 || tile.columns % columns != 0 || tile.depth % depth != 0) return {};
  const int subgroups =
      std::gcd(tile.rows / rows * (tile.columns / columns), std::max(tile.threads() / device.subgroupSize, 1));
  return {{.kind = ProductTemplate::Cooperative,
           .tile = tile,
           .threads = subgroups * device.subgroupSize,
           .sharedBytes = (2 * stagedElements(tile)) + (4L * subgroups * rows * columns),
           .turns = 2 * work.depthSize()}};
}

std::optional<TemplateChoice> bytes(const Contraction& work, const Expr& leftShift, const Expr& rightShift) {
  const auto movesAShift = [&](kernel::Variable k) { return uses(leftShift, k.id) || uses(rightShift, k.id); };
  if (work.depthSize() > longestByteSum || std::ranges::any_of(work.depth, movesAShift)) return {};
  TemplateChoice choice = withOwnSums(ProductTemplate::Bytes, work, stagedElements(work.workgroup));
  choice.leftShift = leftShift;
  choice.rightShift = rightShift;
  return choice;
}

/// Its sizes are fitted to Lavapipe, and no GPU gets them.
TemplateChoice broadcast(const Contraction& work) {
  const Workgroup& planned = work.workgroup;
  const Workgroup tile{planned.rows, planned.columns, 2, std::min(planned.columns, 32)};
  return {.kind = ProductTemplate::Broadcast,
          .tile = tile,
          .threads = tile.rows / tile.threadRows,
          .sharedBytes = 16,
          .turns = (ceilDiv(work.depthSize(), 4) + 2) * (tile.columns / tile.threadColumns)};
}

}  // namespace

TemplateChoice chooseTemplate(const Contraction& work, const Capabilities& device) {
  const Workgroup& tile = work.workgroup;
  if (tile.depth == 0) return withOwnSums(ProductTemplate::Direct, work, 0);
  std::optional<TemplateChoice> narrow;
  if (gpu::isWidenedHalf(work.left) && gpu::isWidenedHalf(work.right)) narrow = cooperative(work, device);
  const std::optional<Expr> leftShift = gpu::shiftToBytes(work.left);
  const std::optional<Expr> rightShift = gpu::shiftToBytes(work.right);
  if (leftShift && rightShift && device.byteDots) narrow = bytes(work, *leftShift, *rightShift);
  if (narrow) return *narrow;
  if (device.isSoftware) return broadcast(work);
  return withOwnSums(ProductTemplate::Staged, work, 4 * (stagedElements(tile) + (2L * tile.depth)));
}

}  // namespace fusescope::vulkan
