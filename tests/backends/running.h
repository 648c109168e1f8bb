#pragma once

#include <span>
#include <vector>

#include "backends/backend.h"
#include "optimizer/recipe.h"

namespace fusescope::test {

/// Compiles a plan for the CPU and runs it twice, so that nothing can depend on fresh memory.
inline std::vector<Tensor> runPlan(const PlanPtr& plan, std::span<const Tensor> inputs,
                                   const CompileOptions& options = {}) {
  const auto backend = makeCpuBackend({});
  const auto executable = backend->compile(plan, options);
  executable->bind(inputs);
  executable->run();
  executable->run();
  return executable->outputs();
}

/// Any vector width runs anywhere, since LLVM splits vectors that are too wide. Tiny caches make for many tiles.
constexpr Target avx2{.vectorLanes = 8, .vectorRegisters = 16, .threads = 2};
constexpr Target avx512{.vectorLanes = 16, .vectorRegisters = 32, .l1Bytes = 1024, .l2Bytes = 16384, .threads = 3};
constexpr Target neon{.vectorLanes = 4, .vectorRegisters = 32, .l1Bytes = 256, .l2Bytes = 2048, .threads = 1};

}  // namespace fusescope::test
