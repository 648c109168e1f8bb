#pragma once

#include "profiler/shipping/library.h"
#include "profiler/sweep.h"

namespace fusescope {

/// A Job for each shape profile, or else one, planned for the Recipe's processor with nothing but generated kernels.
/// Adds a warning for each choice that a library cannot keep. Throws, naming the node, if one cannot be compiled ahead.
std::vector<SweepPoint> libraryJobsOf(const LibraryRequest& request, std::vector<std::string>& warnings,
                                      const std::stop_token& stop);

}  // namespace fusescope
