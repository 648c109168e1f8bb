#include <mutex>
#include <ranges>

#include "backends/backend.h"
#include "backends/cpu/codegen/kernel_source.h"
#include "backends/cpu/cpu_executable.h"
#include "backends/cpu/kernel_cache.h"
#include "backends/cpu/packing.h"
#include "model/files.h"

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

/// Computes the constants that a kernel reads, which are lazy, and packs its weights.
void prepareWeights(const Schedule& schedule, const Kernel& kernel, std::byte* panels) {
  for (const StageId id : kernel.reads()) {
    if (const auto& constant = schedule.program.stages[id].constant) std::ignore = constant->bytes();
  }
  if (packedBytes(kernel) > 0)
    packPanels(schedule, std::get<Contraction>(kernel.work), reinterpret_cast<float*>(panels));
}

class CpuBackend : public Backend {
 public:
  explicit CpuBackend(const std::filesystem::path& cacheFolder) : m_cache(cacheFolder) {}

  std::unique_ptr<Executable> compile(const PlanPtr& plan, const CompileOptions& options) override {
    const std::vector<Kernel>& kernels = plan->schedule->kernels;
    Extents panelOffsets{0};
    for (const Kernel& kernel : kernels) panelOffsets.push_back(panelOffsets.back() + packedBytes(kernel));
    auto panels = std::make_unique<Pages>(panelOffsets.back());

    std::vector<Launch> launches(kernels.size());
    std::mutex progressing;
    std::size_t done = 0;
    // Compiling uses every core, however few threads the model is to run on.
    ThreadTeam(Target::host().threads).runOrThrow(std::ssize(kernels), [&](std::int64_t number) {
      std::byte* own = panels->data() + panelOffsets[number];
      prepareWeights(*plan->schedule, kernels[number], own);
      launches[number] = generate(*plan, number, options);
      launches[number].panels = {own, own, panels->data() + panelOffsets[number + 1]};
      const std::scoped_lock lock(progressing);
      if (options.progress) options.progress(++done, kernels.size());
    });
    // Outside the team, since oneDNN would take itself to have one thread there.
    for (auto&& [kernel, launch] : std::views::zip(kernels, launches)) {
      if (const auto* op = std::get_if<kernel::HeavyOp>(&kernel.work)) launch = libraryLaunch(*plan, kernel, *op);
    }
    return std::make_unique<CpuExecutable>(plan, std::move(launches), std::move(panels), options.checks);
  }

 private:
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
