#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "backends/cpu/kernel_abi.h"
#include "backends/cpu/shipping/weights_file.h"
#include "optimizer/schedule.h"

namespace fusescope::cpu {

struct CompiledKernel {
  std::string symbol;  ///< empty if it has no tasks
  std::vector<Argument> arguments;
};

/// A Schedule with every address worked out, so that what runs it needs to know nothing of buffers or windows.
struct RunList {
  struct Place {
    static constexpr int arena = 0;
    static constexpr int weights = 1;
    static constexpr int scratch = 2;  ///< of the thread that takes the step
    static constexpr int firstInput = 3;

    int space = arena;
    std::int64_t offset = 0;

    auto operator<=>(const Place&) const = default;
  };
  struct Step {
    std::string kernel;  ///< empty to move `number` bytes to the first place from the second
    std::vector<Place> places;
    std::int64_t number = 0;  ///< of the task
  };
  /// Tasks that the threads share. It starts when the one before it is done.
  struct Phase {
    std::int64_t tasks = 0;
    std::int64_t scratchOffset = 0;  ///< of the first thread, in the arena
    std::int64_t scratchStride = 0;
    Step step;                              ///< which all tasks take, with the numbers from its own on;
    std::vector<std::vector<Step>> strips;  ///< or else the steps of each
  };

  std::vector<Phase> phases;
  std::vector<std::int64_t> outputs;  ///< in the arena
};

/// `kernels` has one for each of the Schedule's. Packs the weights, and adds what the kernels read to the file.
RunList runListOf(const Schedule& schedule, std::span<const CompiledKernel> kernels, WeightsFile& weights);

}  // namespace fusescope::cpu
