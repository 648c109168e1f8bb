#pragma once

#include <optional>
#include <string>

#include "profiler/worker.h"

namespace fusescope {

/// What a Recipe's fusion is worth, by who can have it. All latencies are from one race.
struct Gains {
  struct Pair {
    Timing unfused;
    Timing fused;
  };

  /// The original against the export, both on ONNX Runtime: it goes wherever the file goes.
  std::optional<Pair> portable;
  std::string whyNoPortable;
  /// Fusion off against the Recipe, on our own back end. Absent if the Recipe runs on ONNX Runtime.
  std::optional<Pair> own;
};

/// `model` is what the Job's file holds. The effort is for each of up to four contestants.
Gains measureGains(Worker& worker, const Job& job, const Model& model, const Effort& effort,
                   const Monitor& monitor = {});

/// The portable one alone. The Job needs no Plan.
Gains measurePortableGain(Worker& worker, const Job& job, const Model& model, const Effort& effort,
                          const Monitor& monitor = {});

}  // namespace fusescope
