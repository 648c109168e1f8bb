#include "backends/cpu/packing.h"

#include <algorithm>
#include <atomic>
#include <bit>
#include <ranges>

#include "backends/cpu/thread_team.h"
#include "backends/cpu/winograd_weights.h"
#include "model/kernel/traversal.h"
#include "optimizer/dfp/panels.h"
#include "optimizer/memory/weights.h"

namespace fusescope::cpu {
namespace {

/// One part of each panel, whose elements are of T's size. `panels` starts zeroed, which fills up words and panels.
template <class T>
void packPart(const Contraction& work, const dfp::WeightWalk& walk, std::int64_t panelBytes, std::byte* panels) {
  const std::int64_t group = work.group();
  const std::int64_t run = group > 1 ? work.depth.back().extent : std::ssize(walk.depths);
  const std::int64_t stride = walk.columnStride;
  for (const std::int64_t batch : walk.batches) {
    for (std::int64_t first = 0; first < work.column.extent; first += work.tileColumns, panels += panelBytes) {
      const std::int64_t width = std::min(work.tileColumns, work.column.extent - first);
      const T* matrix = walk.weights.as<T>().data() + batch + (first * stride);
      T* row = reinterpret_cast<T*>(panels);
      for (const auto offsets : walk.depths | std::views::chunk(run)) {
        for (std::int64_t start = 0; start < run; start += group, row += work.tileColumns * group) {
          for (std::int64_t place = 0; place < std::min(group, run - start); ++place) {
            const T* source = matrix + offsets[start + place];
            for (std::int64_t column = 0; column < width; ++column)
              row[(column * group) + place] = source[column * stride];
          }
        }
      }
    }
  }
}

void packPanels(const Schedule& schedule, const Contraction& work, std::byte* panels) {
  const PassingReads once;
  if (work.winograd) {
    packWinogradWeights(schedule, work, *work.winograd, panels);
    return;
  }
  constexpr std::array bySize{packPart<std::uint8_t>, packPart<std::uint16_t>, packPart<std::uint32_t>,
                              packPart<std::uint64_t>};
  const dfp::Panel panel(work);
  for (const dfp::Panel::Part& part : panel.parts) {
    const auto pack = bySize.at(std::countr_zero<std::uint64_t>(byteSize(part.source->type)));
    pack(work, dfp::WeightWalk(schedule, work, part.source, part.depth), panel.packedBytes,
         panels + part.place.constant());
  }
}

Tensor weightOf(const Schedule& schedule, const kernel::Expr& load) {
  return schedule.program.stages[load->stage].constant.value_or(Tensor());
}

/// Equal for two contractions if their panels are, whatever their counters are called.
Extents packingOf(const Schedule& schedule, const Contraction& work) {
  Extents key{work.tileColumns, work.group(), work.winograd ? work.winograd->size : 1};
  for (const dfp::Panel::Part& part : dfp::Panel(work).parts) {
    const kernel::Index address = schedule.addressOf(part.source);
    key.append_range(Extents{reinterpret_cast<std::intptr_t>(weightOf(schedule, part.source).identity()),
                             address.constant(), std::ssize(part.depth)});
    std::vector<kernel::Variable> counters{work.batch, work.column};
    counters.append_range(part.depth);
    for (const kernel::Variable counter : counters) {
      // A batch of several axes may have no one stride. Such panels are not shared.
      static std::atomic<std::int64_t> unique;
      const std::optional<std::int64_t> stride = address.strideOf(counter.id);
      key.append_range(Extents{stride ? counter.extent : --unique, stride.value_or(0)});
    }
  }
  return key;
}

void packIntoFile(const Schedule& schedule, PackedWeights& packed) {
  std::map<Extents, std::int64_t> offsets;
  std::vector<std::size_t> jobs;
  std::int64_t fileBytes = 0;
  packed.inFile.resize(schedule.kernels.size());
  for (const auto& [number, kernel] : std::views::enumerate(schedule.kernels)) {
    if (!kernel.weightOffset) continue;
    const auto [entry, isNew] = offsets.try_emplace(packingOf(schedule, std::get<Contraction>(kernel.work)), fileBytes);
    packed.inFile[number] = {entry->second, memory::packedBytesOf(kernel)};
    if (!isNew) continue;
    jobs.push_back(number);
    fileBytes += packed.inFile[number].second;
  }
  packed.file = std::make_unique<SpillFile>(fileBytes);
  for (const std::size_t number : jobs) {  // one at a time, as memory is short
    const auto [offset, bytes] = packed.inFile[number];
    const Pages panels(bytes);
    packPanels(schedule, std::get<Contraction>(schedule.kernels[number].work), panels.data());
    packed.file->write(offset, std::span(panels.data(), bytes));
  }
}

}  // namespace

PackedWeights WeightPacker::pack(const Schedule& schedule) {
  struct Job {
    const Contraction* work = nullptr;
    Extents packing;
    std::int64_t offset = 0;
    std::int64_t bytes = 0;
  };
  std::erase_if(m_packed, [](const auto& entry) { return entry.second.block.expired(); });
  std::vector<Job> jobs;
  std::map<std::size_t, const Packed*> ofKernel;
  std::int64_t bytes = 0;
  for (const auto& [number, kernel] : std::views::enumerate(schedule.kernels)) {
    const auto* work = std::get_if<Contraction>(&kernel.work);
    if (!work || !work->packedAhead || kernel.weightOffset) continue;
    const auto [entry, isNew] = m_packed.try_emplace(packingOf(schedule, *work));
    if (isNew) bytes += jobs.emplace_back(work, entry->first, bytes, memory::packedBytesOf(kernel)).bytes;
    ofKernel[number] = &entry->second;
  }

  const auto block = std::make_shared<PanelBlock>(bytes);
  forEachInParallel(std::ssize(jobs), [&](std::int64_t number) {
    packPanels(schedule, *jobs[number].work, block->memory.data() + jobs[number].offset);
  });
  for (const Job& job : jobs) {
    const std::byte* panels = block->memory.data() + job.offset;
    m_packed[job.packing] = {block, {panels, panels, panels + job.bytes}};
    for (const kernel::Expr& load : loadsOf(job.work->right)) block->sources.push_back(weightOf(schedule, load));
  }

  PackedWeights packed{.panels = std::vector<Operand>(schedule.kernels.size())};
  for (const auto& [number, entry] : ofKernel) {
    packed.blocks.insert(entry->block.lock());
    packed.panels[number] = entry->panels;
  }
  if (schedule.weightRoomBytes > 0) packIntoFile(schedule, packed);
  return packed;
}

}  // namespace fusescope::cpu
