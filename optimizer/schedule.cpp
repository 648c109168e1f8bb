#include "optimizer/schedule.h"

#include <algorithm>
#include <array>
#include <ranges>

#include "model/distinct.h"
#include "model/kernel/traversal.h"
#include "optimizer/dfp/expressions.h"

namespace fusescope {
namespace {

std::string stageText(const Schedule& schedule, StageId id) {
  const kernel::Stage& stage = schedule.program.stages[id];
  const std::string text = formatted("t{} '{}' {}{}", id, stage.name, nameOf(stage.type), toString(stage.extents));
  if (!schedule.isStored(id)) return text;
  const Placement& place = schedule.placements[id];
  return formatted("{} in buffer {} + {}, strides {}", text, place.buffer, place.offset, toString(place.strides));
}

std::string workText(const LoopNest& nest) {
  return joined(nest.members, "", [](const LoopNest::Member& member) {
    return formatted("  tile {} of t{}, vectors along axis {} = {}\n", toString(member.tile), member.stage,
                     member.vectorAxis, toString(member.body));
  });
}

std::string workText(const Contraction& work) {
  const std::string way = work.winograd ? formatted("  by Winograd's F({}, 3)\n", work.winograd->size) : "";
  return way + formatted("  t{} = {} × {}\n  {} × [{}, {}] over {}, tile {}×{}, block {} rows × {} panels\n  then {}\n",
                         work.product, toString(work.left), toString(work.right), work.batch.extent, work.row.extent,
                         work.column.extent, work.depthSize(), work.tileRows, work.tileColumns, work.blockRows,
                         work.blockPanels, toString(work.epilogue));
}

std::string workText(const kernel::HeavyOp& /*call*/) { return "  library call\n"; }

}  // namespace

std::int64_t Contraction::depthSize() const { return dfp::termCount(depth); }

std::vector<kernel::Expr> Kernel::expressions() const {
  if (const auto* product = std::get_if<Contraction>(&work)) return {product->left, product->right, product->epilogue};
  std::vector<kernel::Expr> bodies;
  if (const auto* nest = std::get_if<LoopNest>(&work)) {
    for (const LoopNest::Member& member : nest->members) bodies.push_back(member.body);
  }
  return bodies;
}

std::vector<StageId> Kernel::reads() const {
  std::vector<StageId> stages;
  if (const auto* call = std::get_if<kernel::HeavyOp>(&work)) stages = call->inputs;
  for (const kernel::Expr& expr : expressions()) {
    for (const kernel::Expr& load : loadsOf(expr)) stages.push_back(load->stage);
  }
  if (const auto* product = std::get_if<Contraction>(&work)) std::erase(stages, product->product);
  if (const auto* nest = std::get_if<LoopNest>(&work)) {
    for (const LoopNest::Member& member : nest->members) std::erase(stages, member.stage);
  }
  sortWithoutRepeats(stages);
  return stages;
}

std::vector<StageId> Kernel::readsUnpacked() const {
  const auto* product = std::get_if<Contraction>(&work);
  if (!product || !product->packedAhead) return reads();
  Contraction rest = *product;
  rest.right = kernel::constant(product->right->type, 0);
  return Kernel{.work = std::move(rest)}.reads();
}

std::int64_t PatchRun::startOf(int buffer, const Patch& patch) const {
  const auto window = std::ranges::find(windows, buffer);
  return window == windows.end() ? 0 : patch.slides[window - windows.begin()].start;
}

std::vector<KernelSpan> Schedule::spans() const {
  std::vector<KernelSpan> all;
  for (int first = 0; first < std::ssize(kernels); first = all.back().last + 1) {
    KernelSpan& span = all.emplace_back(first, first);
    if (const Pipeline* pipeline = pipelineOf(first)) span.last = pipeline->lastKernel();
    if (const PatchRun* run = patchRunOf(first)) span.last = run->lastKernel;
  }
  return all;
}

const Pipeline* Schedule::pipelineOf(int kernel) const {
  const auto found = std::ranges::lower_bound(pipelines, kernel, {}, &Pipeline::lastKernel);
  return found != pipelines.end() && found->firstKernel <= kernel ? &*found : nullptr;
}

const PatchRun* Schedule::patchRunOf(int kernel) const {
  const auto found = std::ranges::lower_bound(patchRuns, kernel, {}, &PatchRun::lastKernel);
  return found != patchRuns.end() && found->firstKernel <= kernel ? &*found : nullptr;
}

kernel::Index Schedule::addressOf(const kernel::Expr& load) const {
  return offsetOf(load->indices, placements[load->stage].strides);
}

Extents denseStrides(const Extents& extents, const std::vector<int>& order) {
  Extents strides(extents.size());
  std::int64_t stride = 1;
  for (const int axis : order | std::views::reverse) {
    strides[axis] = stride;
    stride *= extents[axis];
  }
  return strides;
}

std::string toString(const Schedule& schedule) {
  std::string text;
  for (const auto& [number, launch] : std::views::enumerate(schedule.kernels)) {
    text += formatted("kernel {} of cluster {}: {} tasks{}, {} bytes of scratch\n", number, launch.cluster,
                      launch.tasks, launch.onGpu ? " on the GPU" : "", launch.scratchBytes);
    for (const StageId stage : launch.reads()) text += formatted("  reads {}\n", stageText(schedule, stage));
    text += std::visit([](const auto& work) { return workText(work); }, launch.work);
    for (const StageId stage : launch.writes) text += formatted("  writes {}\n", stageText(schedule, stage));
  }
  for (const Pipeline& pipeline : schedule.pipelines) {
    text += formatted(
        "pipeline of kernels {} to {}: {} strips, windows of {} bytes\n", pipeline.firstKernel, pipeline.lastKernel(),
        pipeline.strips.size(),
        joined(pipeline.windows, ", ", [](const Pipeline::Window& window) { return std::to_string(window.bytes); }));
  }
  for (const PatchRun& run : schedule.patchRuns) {
    text += formatted("kernels {} to {} in {} patches, with windows on buffers {}\n", run.firstKernel, run.lastKernel,
                      run.patches.size(), joined(run.windows, ", ", [](int id) { return std::to_string(id); }));
  }
  for (const Move& move : schedule.moves) {
    constexpr std::array deeds{"swap out buffer", "poison buffer", "swap in buffer", "fetch the weights of kernel"};
    text += formatted("before kernels {} to {}: {} {}\n", move.start, move.finish,
                      deeds.at(std::to_underlying(move.kind)), move.subject);
  }
  for (const auto& [number, buffer] : std::views::enumerate(schedule.buffers)) {
    if (!buffer.isPlaced()) continue;
    text += formatted("buffer {}: {} bytes at {}, from kernel {} to {}\n", number, buffer.bytes, buffer.offset,
                      buffer.firstKernel, buffer.lastKernel);
  }
  return text + formatted("arena: {} bytes\n", schedule.arenaBytes);
}

}  // namespace fusescope
