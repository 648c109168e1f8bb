#include "optimizer/dfp/footprints.h"

#include <algorithm>
#include <ranges>

#include "model/kernel/traversal.h"
#include "optimizer/dfp/expressions.h"

namespace fusescope::dfp {
namespace {

using kernel::Expr;
using kernel::Interval;
using kernel::Variable;

/// A reduction's counters come after the axes, and run through all their values.
Interval rangeInBox(const Box& box, Variable v) {
  return v.id < std::ssize(box) ? box[v.id] : Interval{0, v.extent - 1};
}

/// An address of a load or store, and the member of a loop nest that it is in.
struct Access {
  kernel::Index address;  ///< in bytes from the buffer's start
  std::int64_t bytes = 0;
  std::size_t member = 0;
};

Access accessOf(const Schedule& schedule, const Expr& load, std::size_t member = 0) {
  const std::int64_t bytes = byteSize(load->type);
  return {(schedule.addressOf(load) + schedule.placements[load->stage].offset) * bytes, bytes, member};
}

Interval blockOf(std::int64_t number, std::int64_t size, std::int64_t extent) {
  return {number * size, std::min((number + 1) * size, extent) - 1};
}

/// From the first pixel of the first square to the last of the last.
Interval pixelsOf(const Winograd& form, Interval squares) {
  const auto pixel = [&](std::int64_t square, std::int64_t shift) {
    const std::int64_t line = square / form.squaresAcross();
    const std::int64_t y = std::min((line % form.squaresDown() * form.size) + shift, form.height - 1);
    const std::int64_t x = std::min((square % form.squaresAcross() * form.size) + shift, form.width - 1);
    return (((line / form.squaresDown() * form.height) + y) * form.width) + x;
  };
  return {pixel(squares.first, 0), pixel(squares.last, form.size - 1)};
}

Interval rangeInTask(const Contraction& work, std::int64_t task, Variable variable) {
  const std::int64_t rest = task / work.panelBlocks();
  const std::int64_t batch = work.batchIsInner ? rest % work.batch.extent : rest / work.rowBlocks();
  const std::int64_t block = work.batchIsInner ? rest / work.batch.extent : rest % work.rowBlocks();
  if (variable.id == work.batch.id) return {batch, batch};
  if (variable.id == work.column.id)
    return blockOf(task % work.panelBlocks(), work.blockPanels * work.tileColumns, work.column.extent);
  if (variable.id == work.row.id) {
    const Interval rows = blockOf(block, work.blockRows, work.rows());
    return work.winograd ? pixelsOf(*work.winograd, rows) : rows;
  }
  const bool isReadInWords = variable.id == work.depth.back().id;
  return {0, kernel::roundUp(variable.extent, isReadInWords ? work.group() : 1) - 1};
}

std::vector<Interval> spansOf(const Kernel& launch, const std::vector<Access>& accesses, std::int64_t bufferBytes) {
  const auto* work = std::get_if<Contraction>(&launch.work);
  std::vector<Interval> spans;
  for (std::int64_t task = 0; task < launch.tasks; ++task) {
    Interval span{bufferBytes, -1};
    for (const Access& access : accesses) {
      const Box* box = work ? nullptr : &std::get<LoopNest>(launch.work).regions[task][access.member];
      if (box && std::ranges::any_of(*box, [](Interval side) { return side.size() <= 0; })) continue;
      const Interval range =
          access.address.range([&](Variable v) { return work ? rangeInTask(*work, task, v) : rangeInBox(*box, v); });
      span = {std::min(span.first, range.first), std::max(span.last, range.last + access.bytes - 1)};
    }
    spans.push_back({std::max<std::int64_t>(span.first, 0), std::min(span.last, bufferBytes - 1)});
  }
  return spans;
}

}  // namespace

Expr elementWritten(const Schedule& schedule, const Kernel& launch) {
  const StageId result = launch.writes[0];
  const auto* work = std::get_if<Contraction>(&launch.work);
  return schedule.program.load(result,
                               work ? work->destination : kernel::axesOf(schedule.program.stages[result].extents));
}

std::vector<Interval> bytesRead(const Schedule& schedule, const Kernel& launch, int buffer) {
  std::vector<Access> accesses;
  for (const auto& [member, value] : std::views::enumerate(launch.expressions())) {
    for (const Expr& load : loadsOf(value)) {
      const auto* work = std::get_if<Contraction>(&launch.work);
      if (schedule.bufferOf(load->stage) == buffer && (!work || load->stage != work->product))
        accesses.push_back(accessOf(schedule, load, member));
    }
  }
  return spansOf(launch, accesses, schedule.buffers[buffer].bytes);
}

std::vector<Interval> bytesWritten(const Schedule& schedule, const Kernel& launch) {
  const auto* nest = std::get_if<LoopNest>(&launch.work);
  return spansOf(launch, {accessOf(schedule, elementWritten(schedule, launch), nest ? nest->members.size() - 1 : 0)},
                 schedule.buffers[schedule.bufferOf(launch.writes[0])].bytes);
}

Box boxWritten(const Schedule& schedule, const Kernel& launch, std::int64_t task) {
  const auto* work = std::get_if<Contraction>(&launch.work);
  if (!work) return std::get<LoopNest>(launch.work).regions[task].back();
  Box box;
  for (const auto& [index, extent] :
       std::views::zip(work->destination, schedule.program.stages[launch.writes[0]].extents)) {
    const Interval side = index.range([&](Variable v) { return rangeInTask(*work, task, v); });
    box.push_back({std::max<std::int64_t>(side.first, 0), std::min(side.last, extent - 1)});
  }
  return box;
}

bool takeInLoad(std::optional<Box>& needed, const Expr& load, const Extents& extents, const Box& reader) {
  Box read;
  for (const auto& [index, extent] : std::views::zip(load->indices, extents)) {
    const Interval side = index.range([&](Variable v) { return rangeInBox(reader, v); });
    read.push_back({std::max<std::int64_t>(side.first, 0), std::min(side.last, extent - 1)});
    if (read.back().size() <= 0) return false;
  }
  if (needed) {
    for (auto&& [side, known] : std::views::zip(read, *needed))
      side = {std::min(side.first, known.first), std::max(side.last, known.last)};
  }
  if (needed == read) return false;
  needed = std::move(read);
  return true;
}

std::int64_t executedMacs(const LoopNest& nest) {
  std::int64_t macs = 0;
  for (const auto& [place, member] : std::views::enumerate(nest.members)) {
    std::int64_t terms = 0;
    forEachNode(member.body, [&](const Expr& node) {
      if (node->op != kernel::Op::Reduce || node->operands[0]->op != kernel::Op::Mul) return;
      terms += termCount(node->variables);
    });
    for (const std::vector<Box>& boxes : nest.regions)
      macs += terms * elementCount(Extents(std::from_range, boxes[place] | std::views::transform(&Interval::size)));
  }
  return macs;
}

std::int64_t executedMacs(const Contraction& work) {
  const std::int64_t depth = work.winograd ? work.winograd->points() * work.depth.back().extent : work.depthSize();
  return work.batch.extent * kernel::roundUp(work.rows(), work.tileRows) * work.panels() * work.tileColumns * depth;
}

}  // namespace fusescope::dfp
