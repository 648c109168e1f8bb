#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>

#include "optimizer/cache_limit.h"

// A file of a cache holds its contents and then a hash of them and of its name, so that a damaged or misplaced one is
// never run.

namespace fusescope {

/// Absent if the file is missing or damaged.
std::optional<std::string> readSealed(const std::filesystem::path& file);
/// Returns false if the disk is full or read-only, which costs only time. The folder is held to the cache's limit.
bool writeSealed(const std::filesystem::path& file, const std::string& contents,
                 std::int64_t usualLimit = usualCacheLimit);

}  // namespace fusescope
