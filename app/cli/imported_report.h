#pragma once

#include "app/cli/loading.h"
#include "profiler/imported_profile.h"

namespace fusescope::cli {

inline const Flag importProfileFlag{"--import-profile", "FILE",
                                    "Takes the times from a profile that ONNX Runtime wrote, and runs nothing."};

/// Reads the file that the flag names, and logs what is doubtful about it.
ImportedProfile loadImportedProfile(const Arguments& arguments, const Loaded& loaded);

/// What `profile` does with the flag.
Json reportImportedProfile(const Arguments& arguments);

}  // namespace fusescope::cli
