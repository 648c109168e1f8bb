#include <mutex>
#include <ranges>

#include "backends/backend.h"
#include "backends/cpu/codegen/kernel_source.h"
#include "backends/cpu/cpu_executable.h"
#include "backends/cpu/kernel_cache.h"
#include "backends/stepped_executable.h"
#include "model/system/files.h"
#include "model/system/memory.h"
#include "optimizer/clusters.h"
#include "optimizer/memory/mapping.h"

namespace fusescope {
namespace cpu {
namespace {

void writeDebugFiles(const Plan& plan, std::size_t number, const KernelSource& source, const CompileOptions& options) {
  const Kernel& kernel = plan.schedule->kernels[number];
  const Cluster& cluster = plan.clusters[kernel.cluster];
  const auto write = [&](const std::filesystem::path& folder, std::string_view ending, const std::string& text) {
    std::error_code ignored;  // writing says what is wrong
    std::filesystem::create_directories(folder, ignored);
    writeFile(folder / formatted("cluster_{:04}_kernel_{:04}.{}", kernel.cluster, number, ending), text);
  };
  if (!options.sourceFolder.empty()) write(options.sourceFolder, "ll", source.text());
  if (options.reportFolder.empty()) return;
  write(options.reportFolder, "s",
        formatted("# {}\n# vector width: {} float32 lanes\n# tasks: {}\n{}", cluster.implementation,
                  plan.target.vectorLanes, kernel.tasks, source.report()));
}

Launch libraryLaunch(const Plan& plan, const Kernel& kernel, const kernel::HeavyOp& op) {
  Launch launch;
  try {
    launch.library = prepareOneDnn(plan.schedule->program, op, plan.target.threads);
  } catch (const Error& error) {
    throw plan.model.graph->nodes[kernel.node].error(error.what());
  }
  for (const auto& stages : {op.inputs, op.outputs}) {
    for (const StageId stage : stages) launch.arguments.push_back({.stage = stage});
  }
  return launch;
}

/// Constants are lazy. Reading them here shares the work among the cores.
void computeConstants(const Schedule& schedule, const Kernel& kernel) {
  for (const StageId id : kernel.readsUnpacked()) {
    if (const auto& constant = schedule.program.stages[id].constant) std::ignore = constant->bytes();
  }
}

/// Weights count only where they are packed and kept. The others stay in files, which give way.
std::int64_t bytesToRun(const Plan& plan) {
  std::vector<Kernel> packing;
  std::ranges::copy_if(plan.schedule->kernels, std::back_inserter(packing), [](const Kernel& kernel) {
    return !std::holds_alternative<LoopNest>(kernel.work) && !kernel.weightOffset;
  });
  return plan.activationBytes + plan.schedule->weightRoomBytes + weightBytesOf(*plan.schedule, packing);
}

CompileOptions forRegion(CompileOptions options, int number) {
  for (std::filesystem::path* folder : {&options.sourceFolder, &options.reportFolder}) {
    if (!folder->empty()) *folder /= formatted("region_{:04}", number);
  }
  return options;
}

class CpuBackend : public Backend {
 public:
  explicit CpuBackend(const std::filesystem::path& cacheFolder) : m_cache(cacheFolder) {}

  std::unique_ptr<Executable> compile(const PlanPtr& plan, const CompileOptions& options) override {
    const auto memory = std::make_shared<Memory>();
    if (!plan->steps) return compileKernels(plan, options, *memory);
    return makeSteppedExecutable(plan, [this, options, memory, count = 0](const PlanPtr& region) mutable {
      return compileKernels(region, forRegion(options, count++), *memory);
    });
  }

 private:
  /// What the regions of one model share.
  struct Memory {
    std::shared_ptr<Arena> arena = std::make_shared<Arena>();
    WeightPacker packer;
  };

  std::unique_ptr<Executable> compileKernels(const PlanPtr& plan, const CompileOptions& options, Memory& memory) {
    memory::requireWithinBudget(*plan);
    requireMemory(bytesToRun(*plan), "running the model at these shapes");
    const std::vector<Kernel>& kernels = plan->schedule->kernels;
    std::vector<Launch> launches(kernels.size());
    std::mutex progressing;
    std::size_t done = 0;
    forEachInParallel(std::ssize(kernels), [&](std::int64_t number) {
      computeConstants(*plan->schedule, kernels[number]);
      launches[number] = generate(*plan, number, options);
      const std::scoped_lock lock(progressing);
      if (options.progress) options.progress(++done, kernels.size());
    });
    // Outside the parallel loop, since oneDNN would take itself to have one thread there.
    for (auto&& [kernel, launch] : std::views::zip(kernels, launches)) {
      if (const auto* op = std::get_if<kernel::HeavyOp>(&kernel.work)) launch = libraryLaunch(*plan, kernel, *op);
    }
    return std::make_unique<CpuExecutable>(plan, std::move(launches), memory.packer.pack(*plan->schedule), memory.arena,
                                           options);
  }

  Launch generate(const Plan& plan, std::size_t number, const CompileOptions& options) {
    const Kernel& kernel = plan.schedule->kernels[number];
    if (kernel.tasks == 0 || std::holds_alternative<kernel::HeavyOp>(kernel.work)) return {};
    const KernelSource source(plan, kernel, options);
    writeDebugFiles(plan, number, source, options);
    return {.entry = m_cache.entry(
                source.symbol(), [&] { return source.compile(); }, options.debugSymbols),
            .arguments = source.arguments()};
  }

  KernelCache m_cache;
};

}  // namespace
}  // namespace cpu

std::unique_ptr<Backend> makeCpuBackend(const std::filesystem::path& cacheFolder) {
  return std::make_unique<cpu::CpuBackend>(cacheFolder);
}

}  // namespace fusescope
