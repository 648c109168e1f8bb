#pragma once

#include <filesystem>

#include "profiler/worker.h"

namespace fusescope {

struct ExampleRun {
  double error = 0;  ///< relative, of the worst output
  double milliseconds = 0;
};

/// Runs one profile of a compiled library's example, and the Job that it was made from on the worker. Throws if their
/// outputs differ by more than the Recipe's tolerance. `model` is what the Job's file holds.
ExampleRun checkExample(Worker& worker, const std::filesystem::path& example, std::size_t profile, Job job,
                        const Model& model, const std::stop_token& stop);

}  // namespace fusescope
