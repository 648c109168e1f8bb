#include "backends/cpu/shipping/library_parts.h"

#include <mutex>
#include <ranges>
#include <set>

#include "backends/cpu/codegen/kernel_source.h"
#include "backends/cpu/shipping/features.h"
#include "backends/cpu/shipping/tables.h"
#include "backends/cpu/shipping/templates.h"
#include "backends/cpu/thread_team.h"
#include "model/letter_case.h"
#include "model/system/files.h"
#include "optimizer/shipping.h"

namespace fusescope::cpu {
namespace {

namespace fs = std::filesystem;

Processor processorFor(const Shipping& shipping) {
  const CpuLevel* level = cpuLevelOf(shipping);
  if (!level) return Processor::host();
  return {formatted("{}-unknown-linux-gnu", level->architecture), std::string(level->processor),
          std::string(level->features)};
}

std::string withEach(std::string_view text, std::string_view word, std::string_view replacement) {
  return text | std::views::split(word) | std::views::join_with(replacement) | std::ranges::to<std::string>();
}

/// Compiles each distinct kernel once, whichever Plan it is in.
class ObjectWriter {
 public:
  ObjectWriter(std::span<const PlanPtr> plans, Processor processor, const CompileOptions& options, fs::path folder)
      : m_processor(std::move(processor)), m_options(options), m_folder(std::move(folder)) {
    for (const PlanPtr& plan : plans) m_total += plan->schedule->kernels.size();
  }

  std::vector<CompiledKernel> write(const Plan& plan) {
    const std::vector<Kernel>& kernels = plan.schedule->kernels;
    std::vector<CompiledKernel> compiled(kernels.size());
    forEachInParallel(std::ssize(kernels), [&](std::int64_t number) {
      if (kernels[number].tasks > 0) compiled[number] = write(plan, kernels[number]);
      const std::scoped_lock lock(m_mutex);
      if (m_options.progress) m_options.progress(++m_done, m_total);
    });
    return compiled;
  }

 private:
  CompiledKernel write(const Plan& plan, const Kernel& kernel) {
    const KernelSource source(plan, kernel, {.optimize = m_options.optimize, .debugSymbols = m_options.debugSymbols},
                              m_processor);
    if (isNew(source.symbol())) writeFile(m_folder / (source.symbol() + ".o"), source.compile());
    return {source.symbol(), source.arguments()};
  }

  bool isNew(const std::string& symbol) {
    const std::scoped_lock lock(m_mutex);
    return m_symbols.insert(symbol).second;
  }

  Processor m_processor;
  const CompileOptions& m_options;
  fs::path m_folder;
  std::mutex m_mutex;
  std::set<std::string> m_symbols;
  std::size_t m_done = 0;
  std::size_t m_total = 0;
};

}  // namespace

void writeLibraryParts(std::span<const PlanPtr> plans, const Shipping& shipping, const CompileOptions& options,
                       const std::string& name, const fs::path& folder) {
  const fs::path parts = folder / "parts";
  const fs::path library = folder / "library";
  const fs::path package = library / "lib" / "cmake" / name;
  for (const fs::path& each : {parts, library / "include", package}) makeFolder(each);

  const Processor processor = processorFor(shipping);
  ObjectWriter objects(plans, processor, options, parts);
  WeightsFile weights(library / (name + ".weights"));
  std::vector<RunList> lists;
  for (const PlanPtr& plan : plans) lists.push_back(runListOf(*plan->schedule, objects.write(*plan), weights));
  weights.commit();
  writeFile(parts / "tables.inc", tablesOf(name, plans, lists, weights, featuresOf(processor)));

  const auto writeNamed = [&](const fs::path& file, std::string_view text) {
    writeFile(file, withEach(withEach(text, "fsmodel", name), "FSMODEL", upperCased(name)));
  };
  const kernel::Program& program = plans[0]->schedule->program;
  std::string header = withEach(templates::header, "$INPUTS", std::to_string(program.inputs.size()));
  header = withEach(header, "$OUTPUTS", std::to_string(program.outputs.size()));
  writeNamed(library / "include" / (name + ".h"), withEach(header, "$PROFILES", std::to_string(plans.size())));
  writeNamed(parts / "runtime.c", templates::runtime);
  writeNamed(library / "example.c", templates::example);
  writeNamed(package / (name + "Config.cmake"), templates::package);
}

}  // namespace fusescope::cpu
