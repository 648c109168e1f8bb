#pragma once

#include <cstdint>
#include <filesystem>

// What keeps each folder of the cache from growing without end.

namespace fusescope {

inline constexpr std::int64_t usualCacheLimit = 512 << 20;

/// To be called after writing into the folder. Now and then it trims that to $FUSESCOPE_CACHE_LIMIT, such as 2GiB, or
/// else to `usualLimit`.
void noteCacheWrite(const std::filesystem::path& folder, std::int64_t bytes, std::int64_t usualLimit = usualCacheLimit);

/// Puts the file last in the order of trimming.
void noteCacheUse(const std::filesystem::path& file);

/// If the files under the folder take more than `mostBytes`, removes those that were used longest ago, down to three
/// quarters. The newest stays whatever its size, as it is about to be used.
void trimCache(const std::filesystem::path& folder, std::int64_t mostBytes);

}  // namespace fusescope
