#include "backends/vulkan/kernels.h"

#include <algorithm>
#include <mutex>
#include <ranges>

#include "backends/cpu/thread_team.h"
#include "model/error.h"
#include "model/system/files.h"
#include "optimizer/memory/mapping.h"

namespace fusescope::vulkan {
namespace {

/// What lies after the planned arena starts at the coarsest alignment of any device, so that no bindings overlap there.
constexpr std::int64_t slotBytes = 256;

class KernelCompiler {
 public:
  KernelCompiler(const Plan& plan, const CompileOptions& options, ModelMemory& memory)
      : m_schedule(*plan.schedule),
        m_options(options),
        m_memory(memory),
        m_device(*memory.device),
        m_shaders(m_schedule.kernels.size()),
        m_result{.launches = std::vector<DeviceKernels::Launch>(m_shaders.size()),
                 .fallbacks = std::vector<std::string>(plan.clusters.size())} {}

  DeviceKernels run() && {
    forEachKernel([this](std::size_t number) { generate(number); });
    placeMemory();
    std::vector<std::vector<BoundShader>> bound(m_shaders.size());
    forEachKernel([&](std::size_t number) { bound[number] = bind(number); });
    std::size_t done = 0;
    forEachKernel([&](std::size_t number) {
      for (BoundShader& each : bound[number]) createPipeline(number, each);
      const std::scoped_lock lock(m_mutex);
      if (m_options.progress) m_options.progress(++done, m_shaders.size());
    });
    m_device.savePipelines();
    for (const Kernel& kernel : m_schedule.kernels) m_result.onDevice.push_back(isOnDevice(kernel));
    return std::move(m_result);
  }

 private:
  [[nodiscard]] bool isOnDevice(const Kernel& kernel) const {
    return kernel.onGpu && m_result.fallbacks[kernel.cluster].empty();
  }

  [[nodiscard]] std::vector<std::size_t> shaderKernels() const {
    std::vector<std::size_t> numbers;
    for (const auto& [number, kernel] : std::views::enumerate(m_schedule.kernels)) {
      if (isOnDevice(kernel) && kernel.tasks > 0) numbers.push_back(number);
    }
    return numbers;
  }

  /// In parallel, for those that are still meant for the device. One that it cannot run takes its cluster to the CPU.
  void forEachKernel(const std::function<void(std::size_t)>& work) {
    const std::vector<std::size_t> numbers = shaderKernels();
    std::vector<std::string> refusals(numbers.size());
    cpu::forEachInParallel(std::ssize(numbers), [&](std::int64_t place) {
      try {
        work(numbers[place]);
      } catch (const Unsupported& refusal) {
        refusals[place] = refusal.what();
      }
    });
    for (const auto& [number, refusal] : std::views::zip(numbers, refusals)) {
      if (!refusal.empty()) m_result.fallbacks[m_schedule.kernels[number].cluster] = refusal;
    }
  }

  void generate(std::size_t number) {
    const Kernel& kernel = m_schedule.kernels[number];
    m_shaders[number] = generateShader(m_schedule, kernel, m_device.capabilities());
    const PassingReads once;
    for (const StageId id : kernel.reads()) {  // constants are lazy, and this shares the slow ones among the cores
      if (const auto& constant = m_schedule.program.stages[id].constant) std::ignore = constant->bytes();
    }
  }

  [[nodiscard]] bool isWeight(const Operand& operand) const {
    if (operand.kind != Operand::Kind::Stage) return operand.kind != Operand::Kind::Fault;
    return m_schedule.buffers[m_schedule.placements[operand.stage].buffer].home == Buffer::Home::Constant;
  }

  void placeMemory() {
    std::int64_t used = kernel::roundUp(m_schedule.arenaBytes + 1, slotBytes);  // an empty buffer may lie at its end
    const auto take = [&](std::int64_t bytes) {
      return std::exchange(used, used + kernel::roundUp(paddedBytes(bytes), slotBytes));
    };
    for (const Buffer& buffer : m_schedule.buffers)
      m_result.offsets.push_back(buffer.home == Buffer::Home::Input ? take(buffer.bytes) : buffer.offset);
    m_weights.resize(m_shaders.size());
    const std::vector<std::size_t> numbers = shaderKernels();
    for (const std::size_t number : numbers) {
      if (std::ranges::contains(m_shaders[number].operands, Operand::Kind::Fault, &Operand::kind))
        m_result.launches[number].fault = Range{.offset = take(0), .bytes = paddedBytes(0)};
    }
    m_result.arena = m_memory.atLeast(used, Device::Use::Storage);
    for (const std::size_t number : numbers) {
      const Shader& shader = m_shaders[number];
      if (auto& fault = m_result.launches[number].fault) fault->memory = m_result.arena.get();
      const Kernel& kernel = m_schedule.kernels[number];
      for (const Operand& operand : shader.operands) {
        WeightStore& store = isStreamed(kernel, operand) ? m_memory.streamedWeights : m_memory.weights;
        m_weights[number].push_back(isWeight(operand) ? &store.add(m_schedule, kernel, shader, operand) : nullptr);
      }
    }
    m_memory.weights.upload();
    m_memory.streamedWeights.upload();
    if (m_schedule.weightRoomBytes > 0) m_room = m_memory.weightRoom(m_schedule.weightRoomBytes);
  }

  [[nodiscard]] bool isStreamed(const Kernel& kernel, const Operand& operand) const {
    return kernel.weightOffset && isWeight(operand) && operand.kind != Operand::Kind::Table;
  }

  /// Where each operand lies while the kernel runs. Adds the copies that bring streamed weights there.
  std::vector<Pages> placeOperands(std::size_t number) {
    const Kernel& kernel = m_schedule.kernels[number];
    DeviceKernels::Launch& launch = m_result.launches[number];
    std::int64_t offset = kernel.weightOffset.value_or(0);
    std::map<const Pages*, Pages> fetched;
    std::vector<Pages> operands;
    for (const auto& [operand, weight] : std::views::zip(m_shaders[number].operands, m_weights[number])) {
      if (isStreamed(kernel, operand)) {
        const auto [inRoom, isNew] = fetched.try_emplace(weight);
        for (const Range& page : isNew ? *weight : Pages()) {
          launch.fetches.push_back({page, inRoom->second.emplace_back(m_room, offset, page.bytes)});
          offset += kernel::roundUp(page.bytes, memoryAlignment);
        }
        operands.push_back(inRoom->second);
      } else if (weight) {
        operands.push_back(*weight);
      } else if (operand.kind == Operand::Kind::Fault) {
        operands.push_back({launch.fault.value_or(Range())});
      } else {
        const int buffer = m_schedule.bufferOf(operand.stage);
        operands.push_back(pagesOf({m_result.arena.get(), m_result.offsets[buffer], m_schedule.buffers[buffer].bytes},
                                   m_device.capabilities()));
      }
    }
    if (offset > m_schedule.weightRoomBytes) throw internalError("streamed weights do not fit into their room");
    return operands;
  }

  /// Shaders address whole tensors, so in a patch their bases are moved back by where each window is.
  std::vector<BoundShader> bind(std::size_t number) {
    const std::vector<Pages> operands = placeOperands(number);
    const PatchRun* run = m_schedule.patchRunOf(static_cast<int>(number));
    if (!run) return {bindShader(m_shaders[number], operands, m_device.capabilities())};
    std::vector<BoundShader> bound;
    for (const PatchRun::Patch& patch : run->patches) {
      Shader shader = m_shaders[number];
      for (Operand& operand : shader.operands) {
        if (operand.kind == Operand::Kind::Stage)
          operand.base -= run->startOf(m_schedule.bufferOf(operand.stage), patch) / byteSize(operand.type);
      }
      bound.push_back(bindShader(shader, operands, m_device.capabilities(), patch.tasks[number - run->firstKernel]));
    }
    return bound;
  }

  void createPipeline(std::size_t number, BoundShader& bound) {
    if (!m_options.sourceFolder.empty() && m_result.launches[number].dispatches.empty()) {
      std::error_code ignored;  // writing says what is wrong
      std::filesystem::create_directories(m_options.sourceFolder, ignored);
      writeFile(m_options.sourceFolder /
                    formatted("cluster_{:04}_kernel_{:04}.comp", m_schedule.kernels[number].cluster, number),
                bound.source.text);
    }
    bound.dispatch.pipeline = m_device.pipelineFor(bound.source);
    const std::scoped_lock lock(m_mutex);
    std::shared_ptr<const std::string>& source = m_sources[bound.dispatch.pipeline];
    if (!source) source = std::make_shared<const std::string>(std::move(bound.source.text));
    DeviceKernels::Launch& launch = m_result.launches[number];
    launch.source = source;
    launch.threads = bound.source.constants[0];
    launch.dispatches.push_back(std::move(bound.dispatch));
  }

  const Schedule& m_schedule;
  const CompileOptions& m_options;
  ModelMemory& m_memory;
  Device& m_device;
  std::vector<Shader> m_shaders;                     ///< by kernel
  std::vector<std::vector<const Pages*>> m_weights;  ///< by kernel and operand; null for what is in the arena
  std::map<const Pipeline*, std::shared_ptr<const std::string>> m_sources;
  const Memory* m_room = nullptr;
  std::mutex m_mutex;
  DeviceKernels m_result;
};

}  // namespace

DeviceKernels compileKernels(const Plan& plan, const CompileOptions& options, ModelMemory& memory) {
  memory::requireWithinBudget(plan);
  return KernelCompiler(plan, options, memory).run();
}

}  // namespace fusescope::vulkan
