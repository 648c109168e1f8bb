#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>

// A file of a cache holds its contents and then a hash of them and of its name, so that a damaged or misplaced one is
// never run.

namespace fusescope {

/// Absent if the file is missing or damaged.
std::optional<std::string> readSealed(const std::filesystem::path& file);
/// Returns false if the disk is full or read-only, which costs only time. Now and then it trims the file's folder to
/// $FUSESCOPE_CACHE_LIMIT, such as 2GiB, or else to `usualLimit`.
bool writeSealed(const std::filesystem::path& file, const std::string& contents, std::int64_t usualLimit = 512 << 20);

/// If the folder's files take more than `mostBytes`, removes those that were read longest ago, down to three quarters.
void trimCache(const std::filesystem::path& folder, std::int64_t mostBytes);

}  // namespace fusescope
