#include <algorithm>
#include <ranges>

#include "backends/vulkan/driver/handles.h"
#include "model/kernel/index.h"

namespace fusescope::vulkan {
namespace {

using Stage = vk::PipelineStageFlagBits;
using Access = vk::AccessFlagBits;

vk::Buffer bufferOf(const Range& range) { return dynamic_cast<const Allocation&>(*range.memory).buffer; }

class CommandBuffer : public Recording {
 public:
  CommandBuffer(OpenDevice& device, std::span<const Command> commands)
      : m_device(device),
        m_pool(device.handle().createCommandPool({.queueFamilyIndex = device.candidate().queueFamily})),
        m_buffer(
            std::move(device.handle().allocateCommandBuffers({.commandPool = *m_pool, .commandBufferCount = 1})[0])),
        m_fence(device.handle().createFence({})) {
    m_buffer.begin({});
    makePools(commands);
    for (const auto& [command, hasHazard] : std::views::zip(commands, barriersFor(commands))) {
      if (hasHazard) {
        barrier(Stage::eComputeShader | Stage::eTransfer,
                Access::eShaderRead | Access::eShaderWrite | Access::eTransferRead | Access::eTransferWrite);
      }
      std::visit([this](const auto& each) { add(each); }, command);
    }
    barrier(Stage::eHost, Access::eHostRead);
    m_buffer.end();
  }

  ~CommandBuffer() override {
    if (m_device.hasHung())
      std::ignore =
          std::tuple(m_sets.release(), m_queries.release(), m_pool.release(), m_buffer.release(), m_fence.release());
  }
  CommandBuffer(const CommandBuffer&) = delete;
  CommandBuffer& operator=(const CommandBuffer&) = delete;

  void run() override { m_device.execute(*m_buffer, *m_fence); }

  [[nodiscard]] std::vector<double> intervals() const override try {
    const std::vector<std::uint64_t> ticks =
        m_queries
            .getResults<std::uint64_t>(0, m_timestamps, m_timestamps * sizeof(std::uint64_t), sizeof(std::uint64_t),
                                       vk::QueryResultFlagBits::e64 | vk::QueryResultFlagBits::eWait)
            .value;
    // The counter wraps round at its valid bits.
    const std::uint64_t valid = UINT64_MAX >> (64U - m_device.capabilities().timestampBits);
    const double milliseconds = m_device.candidate().properties.limits.timestampPeriod / 1e6;
    std::vector<double> times;
    for (const auto& [before, after] : ticks | std::views::pairwise) {
      const std::uint64_t elapsed = (after - before) & valid;
      times.push_back(elapsed > valid / 2 ? 0 : static_cast<double>(elapsed) * milliseconds);  // or else they crossed
    }
    return times;
  } catch (const vk::SystemError& error) {
    throw m_device.explain(error, "reading its timestamps");
  }

 private:
  void makePools(std::span<const Command> commands) {
    std::uint32_t sets = 0;
    std::uint32_t timestamps = 0;
    vk::DescriptorPoolSize descriptors{.type = vk::DescriptorType::eStorageBuffer};
    for (const Command& command : commands) {
      timestamps += std::holds_alternative<Timestamp>(command) ? 1 : 0;
      if (const auto* dispatch = std::get_if<Dispatch>(&command)) {
        ++sets;
        descriptors.descriptorCount += dispatch->bindings.size();
      }
    }
    if (sets > 0) {
      m_sets = m_device.handle().createDescriptorPool({.flags = vk::DescriptorPoolCreateFlagBits::eFreeDescriptorSet,
                                                       .maxSets = sets,
                                                       .poolSizeCount = 1,
                                                       .pPoolSizes = &descriptors});
    }
    if (timestamps == 0) return;
    m_queries = m_device.handle().createQueryPool({.queryType = vk::QueryType::eTimestamp, .queryCount = timestamps});
    m_buffer.resetQueryPool(*m_queries, 0, timestamps);
  }

  void barrier(vk::PipelineStageFlags stages, vk::AccessFlags accesses) const {
    const vk::MemoryBarrier memory{.srcAccessMask = Access::eShaderWrite | Access::eTransferWrite,
                                   .dstAccessMask = accesses};
    m_buffer.pipelineBarrier(Stage::eComputeShader | Stage::eTransfer, stages, {}, memory, {}, {});
  }

  void add(const Dispatch& dispatch) const {
    const Layout& layout = *dispatch.pipeline->layout;
    const vk::DescriptorSet set =  // goes with its pool
        m_device.handle()
            .allocateDescriptorSets(
                {.descriptorPool = *m_sets, .descriptorSetCount = 1, .pSetLayouts = &*layout.set})[0]
            .release();
    for (const auto& [slot, range] : std::views::enumerate(dispatch.bindings)) {
      const vk::DescriptorBufferInfo window{bufferOf(range), static_cast<vk::DeviceSize>(range.offset),
                                            static_cast<vk::DeviceSize>(range.bytes)};
      m_device.handle().updateDescriptorSets(
          vk::WriteDescriptorSet{.dstSet = set,
                                 .dstBinding = static_cast<std::uint32_t>(slot),
                                 .descriptorCount = 1,
                                 .descriptorType = vk::DescriptorType::eStorageBuffer,
                                 .pBufferInfo = &window},
          {});
    }
    m_buffer.bindPipeline(vk::PipelineBindPoint::eCompute, *dispatch.pipeline->handle);
    m_buffer.bindDescriptorSets(vk::PipelineBindPoint::eCompute, *layout.pipeline, 0, set, {});
    std::array<std::int32_t, pushedOffsets> offsets{};
    std::ranges::copy(dispatch.offsets, offsets.begin());
    m_buffer.pushConstants<std::int32_t>(*layout.pipeline, vk::ShaderStageFlagBits::eCompute, 0, offsets);
    const std::int64_t down = kernel::ceilDiv(dispatch.workgroups, m_device.capabilities().workgroupsAcross);
    m_buffer.dispatch(kernel::ceilDiv(dispatch.workgroups, down), down, 1);
  }

  void add(const Copy& copy) const {
    m_buffer.copyBuffer(
        bufferOf(copy.from), bufferOf(copy.to),
        vk::BufferCopy{static_cast<vk::DeviceSize>(copy.from.offset), static_cast<vk::DeviceSize>(copy.to.offset),
                       static_cast<vk::DeviceSize>(copy.from.bytes)});
  }

  void add(const Clear& clear) const {
    m_buffer.fillBuffer(bufferOf(clear.range), clear.range.offset, clear.range.bytes, clear.word);
  }

  /// What follows waits for it. Otherwise two clusters could overlap, and the second would seem to take no time.
  void add(const Timestamp& /*now*/) {
    m_buffer.writeTimestamp(Stage::eBottomOfPipe, *m_queries, m_timestamps++);
    m_buffer.pipelineBarrier(Stage::eAllCommands, Stage::eAllCommands, {}, {}, {}, {});
  }

  OpenDevice& m_device;
  vk::raii::DescriptorPool m_sets = nullptr;
  vk::raii::QueryPool m_queries = nullptr;
  vk::raii::CommandPool m_pool;
  vk::raii::CommandBuffer m_buffer;
  vk::raii::Fence m_fence;
  std::uint32_t m_timestamps = 0;
};

}  // namespace

std::unique_ptr<Recording> OpenDevice::record(std::span<const Command> commands) try {
  return std::make_unique<CommandBuffer>(*this, commands);
} catch (const vk::SystemError& error) {
  throw explain(error, "recording its commands");
}

}  // namespace fusescope::vulkan
