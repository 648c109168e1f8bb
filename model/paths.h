#pragma once

#include <filesystem>
#include <string>

#include "model/letter_case.h"

// What a path says, without a look at the disk.

namespace fusescope {

/// ".npy", in lower case.
inline std::string extensionOf(const std::filesystem::path& file) { return lowerCased(file.extension().string()); }

/// Whether it is relative, and does not climb out of the folder that it starts from.
inline bool staysInItsFolder(const std::filesystem::path& path) {
  const std::filesystem::path normal = path.lexically_normal();
  return !normal.empty() && !normal.is_absolute() && *normal.begin() != "..";
}

}  // namespace fusescope
