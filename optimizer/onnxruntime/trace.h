#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "model/graph.h"

namespace fusescope::ort {

/// What a profile that ONNX Runtime wrote says. The first run is left out as a warm-up, unless it is the only one.
struct Trace {
  /// A node of the graph that ONNX Runtime really ran.
  struct Step {
    std::string name;
    std::string op;
    std::string provider;              ///< "CPU", "CUDA"
    int parent = none;                 ///< the step, such as a Loop, whose body this is in
    std::vector<double> milliseconds;  ///< in each run, less the time of the steps in its bodies
    std::int64_t repeats = 1;          ///< in a run
    std::optional<Extents> extents;    ///< of its first output
    std::int64_t outputBytes = 0;
    std::int64_t weightBytes = 0;
  };

  /// One execution of a step.
  struct Span {
    int step = 0;
    int thread = 0;    ///< numbered as they turn up
    int depth = 0;     ///< how many bodies it is in
    double start = 0;  ///< in milliseconds from the first of its run
    double duration = 0;
  };

  std::vector<Span> lastRun;
  std::vector<Step> steps;        ///< in the order that they first started
  std::vector<double> latencies;  ///< of the runs, in milliseconds; they were instrumented
  bool isCold = false;            ///< there was only the first run
  /// Steps ran on a GPU, but the profile has only the time that it took to launch them.
  bool onlyLaunches = false;
};

/// Throws, naming the file, if it is not such a profile.
Trace readTrace(const std::filesystem::path& file);

}  // namespace fusescope::ort
