#pragma once

#include <filesystem>
#include <vector>

#include "profiler/samples.h"
#include "profiler/worker.h"

namespace fusescope {

struct SweepRequest {
  std::filesystem::path file;
  Model model;  ///< what `file` holds
  Recipe recipe;
  std::vector<Sample> samples;  ///< a profile runs on the first that has its shapes, or else on generated inputs
  Effort effort;                ///< for each profile
};

/// What one shape profile measured.
struct SweepPoint {
  ShapeProfile sizes;  ///< by the names of the model's dimensions
  Job job;
  Profile profile;
  std::string lostLink;  ///< the message, if that made this the last to be measured

  /// "batch=1, sequence=32"
  [[nodiscard]] std::string label() const;
  /// Activations, as planned or as the run settled them.
  [[nodiscard]] std::int64_t activationBytes() const { return profile.plan->activationBytes; }
};

/// Each of the Recipe's shape profiles, with only its Job's Recipe and inputs. An error names the profile.
std::vector<SweepPoint> sweepPointsOf(const SweepRequest& request);

/// Plans and measures each of the Recipe's shape profiles in turn. An error names the profile.
std::vector<SweepPoint> sweepShapes(Worker& worker, const SweepRequest& request, const Monitor& monitor = {});

}  // namespace fusescope
