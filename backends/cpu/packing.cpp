#include "backends/cpu/packing.h"

#include <algorithm>
#include <atomic>
#include <ranges>

#include "backends/cpu/thread_team.h"

namespace fusescope::cpu {
namespace {

/// The offset of each step of the depth, in the kernel's order.
Extents depthOffsets(const kernel::Index& address, const std::vector<kernel::Variable>& depth) {
  Extents offsets{0};
  for (const kernel::Variable variable : depth) {
    const std::int64_t stride = address.strideOf(variable.id).value_or(0);
    Extents finer;
    for (const std::int64_t offset : offsets) {
      for (std::int64_t step = 0; step < variable.extent; ++step) finer.push_back(offset + (step * stride));
    }
    offsets = std::move(finer);
  }
  return offsets;
}

std::int64_t packedBytes(const Contraction& work) {
  const std::int64_t elements = work.batch.extent * work.panels() * work.depthSize() * work.tileColumns;
  return kernel::roundUp(byteSize(ElementType::Float32, elements), memoryAlignment);
}

Tensor weightOf(const Schedule& schedule, const Contraction& work) {
  return schedule.program.stages[work.right->stage].constant.value_or(Tensor());
}

/// `panels` starts zeroed, which pads the last panel.
void packPanels(const Schedule& schedule, const Contraction& work, float* panels) {
  const kernel::Index address = schedule.addressOf(work.right);
  const Extents offsets = depthOffsets(address, work.depth);
  const std::int64_t stride = address.strideOf(work.column.id).value_or(0);
  const float* weights = weightOf(schedule, work).as<float>().data();
  for (std::int64_t batch = 0; batch < work.batch.extent; ++batch) {
    const auto atStart = [&](kernel::Variable v) {
      return v.id == work.batch.id ? kernel::Interval{batch, batch} : kernel::Interval{};
    };
    const float* matrix = weights + address.range(atStart).first;
    for (std::int64_t first = 0; first < work.column.extent; first += work.tileColumns) {
      const std::int64_t width = std::min(work.tileColumns, work.column.extent - first);
      for (const std::int64_t offset : offsets) {
        const float* source = matrix + offset + (first * stride);
        for (std::int64_t column = 0; column < width; ++column) panels[column] = source[column * stride];
        panels += work.tileColumns;
      }
    }
  }
}

/// Equal for two contractions if their panels are, whatever their counters are called.
Extents packingOf(const Schedule& schedule, const Contraction& work) {
  const kernel::Index address = schedule.addressOf(work.right);
  Extents key{reinterpret_cast<std::intptr_t>(weightOf(schedule, work).bytes().data()), work.tileColumns,
              address.constant()};
  std::vector<kernel::Variable> counters{work.batch, work.column};
  counters.append_range(work.depth);
  for (const kernel::Variable counter : counters) {
    // A batch of several axes may have no one stride. Such panels are not shared.
    static std::atomic<std::int64_t> unique;
    const std::optional<std::int64_t> stride = address.strideOf(counter.id);
    key.append_range(Extents{stride ? counter.extent : --unique, stride.value_or(0)});
  }
  return key;
}

}  // namespace

PackedWeights WeightPacker::pack(const Schedule& schedule) {
  struct Job {
    const Contraction* work = nullptr;
    Extents packing;
    std::int64_t offset = 0;
  };
  std::erase_if(m_packed, [](const auto& entry) { return entry.second.block.expired(); });
  std::vector<Job> jobs;
  std::map<std::size_t, const Packed*> ofKernel;
  std::int64_t bytes = 0;
  for (const auto& [number, kernel] : std::views::enumerate(schedule.kernels)) {
    const auto* work = std::get_if<Contraction>(&kernel.work);
    if (!work || !work->packedAhead) continue;
    const auto [entry, isNew] = m_packed.try_emplace(packingOf(schedule, *work));
    if (isNew) jobs.push_back({work, entry->first, std::exchange(bytes, bytes + packedBytes(*work))});
    ofKernel[number] = &entry->second;
  }

  const auto block = std::make_shared<PanelBlock>(bytes);
  forEachInParallel(std::ssize(jobs), [&](std::int64_t number) {
    packPanels(schedule, *jobs[number].work, reinterpret_cast<float*>(block->memory.data() + jobs[number].offset));
  });
  for (const Job& job : jobs) {
    const std::byte* panels = block->memory.data() + job.offset;
    m_packed[job.packing] = {block, {panels, panels, panels + packedBytes(*job.work)}};
    block->sources.push_back(weightOf(schedule, *job.work));
  }

  PackedWeights packed{.panels = std::vector<Operand>(schedule.kernels.size())};
  for (const auto& [number, entry] : ofKernel) {
    packed.blocks.insert(entry->block.lock());
    packed.panels[number] = entry->panels;
  }
  return packed;
}

}  // namespace fusescope::cpu
