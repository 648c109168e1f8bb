#include "optimizer/cache_limit.h"

#include <algorithm>
#include <cstdlib>
#include <map>
#include <mutex>
#include <vector>

#include "model/error.h"
#include "optimizer/memory/options.h"

namespace fusescope {
namespace {

std::int64_t cacheLimit(std::int64_t usual) {
  const char* text = std::getenv("FUSESCOPE_CACHE_LIMIT");  // NOLINT(concurrency-mt-unsafe): nothing changes it
  try {
    return text && *text != '\0' ? bytesFrom(text) : usual;
  } catch (const Error&) {
    return usual;
  }
}

}  // namespace

// Listing a folder is slow, so that is done at a process's first write, and after each sixteenth of the limit.
void noteCacheWrite(const std::filesystem::path& folder, std::int64_t bytes, std::int64_t usualLimit) {
  static std::mutex mutex;
  static std::map<std::filesystem::path, std::int64_t> bytesUntilDue;
  const std::scoped_lock lock(mutex);
  std::int64_t& left = bytesUntilDue[folder];
  left -= bytes;
  if (left > 0) return;
  left = cacheLimit(usualLimit) / 16;
  trimCache(folder, cacheLimit(usualLimit));
}

// To the day, which is enough for trimming, and spares a write at each start.
void noteCacheUse(const std::filesystem::path& file) {
  const auto now = std::filesystem::file_time_type::clock::now();
  std::error_code ignored;
  if (std::filesystem::last_write_time(file, ignored) < now - std::chrono::days(1))
    std::filesystem::last_write_time(file, now, ignored);
}

void trimCache(const std::filesystem::path& folder, std::int64_t mostBytes) {
  struct Entry {
    std::filesystem::file_time_type used;
    std::int64_t bytes = 0;
    std::filesystem::path file;
  };
  std::vector<Entry> entries;
  std::int64_t total = 0;
  std::error_code error;  // another process may be trimming too
  for (std::filesystem::recursive_directory_iterator each(folder, error), end; each != end; each.increment(error)) {
    const auto bytes = static_cast<std::int64_t>(each->file_size(error));
    if (!error) total += entries.emplace_back(each->last_write_time(error), bytes, each->path()).bytes;
  }
  if (total <= mostBytes) return;
  std::ranges::sort(entries, {}, &Entry::used);
  for (auto oldest = entries.begin(); oldest + 1 < entries.end() && total > mostBytes / 4 * 3; ++oldest) {
    if (std::filesystem::remove(oldest->file, error)) total -= oldest->bytes;
    if (const auto inner = oldest->file.parent_path(); inner != folder)
      std::filesystem::remove(inner, error);  // if empty
  }
}

}  // namespace fusescope
