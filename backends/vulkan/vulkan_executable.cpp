#include "backends/vulkan/vulkan_executable.h"

#include <algorithm>
#include <cstring>
#include <ranges>

#include "backends/cpu/faults.h"
#include "backends/vulkan/emulation.h"
#include "model/kernel/ports.h"
#include "model/units.h"
#include "optimizer/gpu/cpu_share.h"

namespace fusescope::vulkan {

VulkanExecutable::VulkanExecutable(PlanPtr plan, const CompileOptions& options, std::shared_ptr<ModelMemory> memory,
                                   Backend& cpu)
    : m_plan(std::move(plan)),
      m_schedule(*m_plan->schedule),
      m_memory(std::move(memory)),
      m_kernels(compileKernels(*m_plan, options, *m_memory)),
      m_clustersOnDevice(m_plan->clusters.size()) {
  for (const auto& [kernel, isOnDevice] : std::views::zip(m_schedule.kernels, m_kernels.onDevice))
    m_clustersOnDevice[kernel.cluster] = isOnDevice;
  if (std::ranges::contains(m_kernels.onDevice, false)) {
    gpu::CpuShare share = gpu::cpuShareOf(*m_plan, m_kernels.onDevice);
    CompileOptions forCpu = options;
    forCpu.checks = false;  // it would miss what the device has written
    m_cpu.reset(&dynamic_cast<cpu::CpuExecutable&>(*cpu.compile(share.plan, forCpu).release()));
    m_cpuKernelsBefore = std::move(share.kernelsBefore);
  }
  const std::vector<Leg> legs = planLegs(m_schedule, m_kernels.onDevice);
  m_staging = placeStaging(m_schedule, m_kernels, legs, *m_memory);
  for (const Leg& leg : legs) m_submissions.push_back({leg, sectionsOf(m_schedule, m_kernels, m_staging, leg)});
}

void VulkanExecutable::bind(std::span<const Tensor> inputs) {
  kernel::requireInputs(m_schedule.program, inputs);
  m_inputs.emplace(inputs.begin(), inputs.end());
  if (m_cpu) m_cpu->bind(inputs);
}

PlanPtr VulkanExecutable::settle() {
  return withEmulationsOn(m_memory->device->capabilities(), m_plan, m_kernels.onDevice);
}

void VulkanExecutable::stageUploads(const Leg& leg) const {
  if (!m_inputs) throw internalError("the inputs are not bound");
  const std::vector<StageId>& inputs = m_schedule.program.inputs;
  for (const int id : leg.uploads) {
    const Buffer& buffer = m_schedule.buffers[id];
    const std::byte* source = buffer.home == Buffer::Home::Input
                                  ? (*m_inputs)[std::ranges::find(inputs, buffer.stage) - inputs.begin()].bytes().data()
                                  : m_cpu->arena() + buffer.offset;
    std::memcpy(m_staging.memory->mapped + m_staging.buffers.at(id), source, buffer.bytes);
  }
}

void VulkanExecutable::takeDownloads(const Leg& leg) const {
  for (const auto& [number, offset] :
       std::ranges::subrange(m_staging.faults.lower_bound(leg.first), m_staging.faults.lower_bound(leg.end))) {
    struct {
      std::uint32_t isSet, limit;
      std::int64_t index;
    } words{};
    std::memcpy(&words, m_staging.memory->mapped + offset, sizeof words);
    if (words.isSet == 0) continue;
    const cpu::Fault fault{.kind = cpu::Fault::Kind::IndexOutOfRange, .index = words.index, .limit = words.limit};
    throw explainFault(*m_plan, m_schedule.kernels[number], {}, fault);
  }
  if (!m_cpu) return;  // then they are the outputs, which stay where they are
  for (const int id : leg.downloads)
    std::memcpy(m_cpu->arena() + m_schedule.buffers[id].offset, m_staging.memory->mapped + m_staging.buffers.at(id),
                m_schedule.buffers[id].bytes);
}

void VulkanExecutable::run() {
  for (Submission& submission : m_submissions) {
    const Leg& leg = submission.leg;
    if (!submission.sections.empty()) {
      if (!submission.plain) {
        std::vector<Command> commands;
        for (const Section& section : submission.sections) commands.append_range(section.commands);
        submission.plain = m_memory->device->record(commands);
      }
      stageUploads(leg);
      submission.plain->run();
      takeDownloads(leg);
    }
    if (leg.cpuEnd > leg.end) m_cpu->runKernels(m_cpuKernelsBefore[leg.end], m_cpuKernelsBefore[leg.cpuEnd], {});
  }
}

std::vector<Tensor> VulkanExecutable::outputs() const {
  if (m_cpu) return m_cpu->outputs();
  return kernel::leavingTensors(m_schedule.program, [&](StageId id) {
    const Placement& place = m_schedule.placements[id];
    return m_staging.memory->mapped + m_staging.buffers.at(place.buffer) +
           byteSize(m_schedule.program.stages[id].type, place.offset);
  });
}

std::vector<Listing> VulkanExecutable::listingsOf(std::size_t cluster) const {
  if (!m_clustersOnDevice.at(cluster)) return m_cpu->listingsOf(cluster);
  std::vector<Listing> listings;
  for (const auto& [kernel, launch] : std::views::zip(m_schedule.kernels, m_kernels.launches)) {
    if (std::cmp_not_equal(kernel.cluster, cluster) || launch.dispatches.empty()) continue;
    const std::int64_t workgroups =
        std::ranges::fold_left(launch.dispatches | std::views::transform(&Dispatch::workgroups), 0L, std::plus());
    listings.push_back({"GLSL",
                        formatted("{} of {}", counted(workgroups, "workgroup"), counted(launch.threads, "thread")),
                        *launch.source});
  }
  return listings;
}

}  // namespace fusescope::vulkan
