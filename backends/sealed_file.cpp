#include "backends/sealed_file.h"

#include <algorithm>
#include <cstdlib>
#include <map>
#include <mutex>

#include "model/content_hash.h"
#include "model/error.h"
#include "model/system/files.h"
#include "optimizer/memory/options.h"

namespace fusescope {
namespace {

std::string sealed(const std::string& contents, const std::filesystem::path& file) {
  return contents + contentHash(contents + file.filename().string());
}

/// To the day, which is enough for trimming, and spares a write at each start.
void noteUse(const std::filesystem::path& file) {
  const auto now = std::filesystem::file_time_type::clock::now();
  std::error_code ignored;
  if (std::filesystem::last_write_time(file, ignored) < now - std::chrono::days(1))
    std::filesystem::last_write_time(file, now, ignored);
}

std::int64_t cacheLimit(std::int64_t usual) {
  const char* text = std::getenv("FUSESCOPE_CACHE_LIMIT");  // NOLINT(concurrency-mt-unsafe): nothing changes it
  try {
    return text && *text != '\0' ? bytesFrom(text) : usual;
  } catch (const Error&) {
    return usual;
  }
}

/// Listing a folder is slow, so that is done at a process's first write, and after each sixteenth of the limit.
void trimIfDue(const std::filesystem::path& folder, std::int64_t written, std::int64_t limit) {
  static std::mutex mutex;
  static std::map<std::filesystem::path, std::int64_t> bytesUntilDue;
  const std::scoped_lock lock(mutex);
  std::int64_t& left = bytesUntilDue[folder];
  left -= written;
  if (left > 0) return;
  left = limit / 16;
  trimCache(folder, limit);
}

}  // namespace

void trimCache(const std::filesystem::path& folder, std::int64_t mostBytes) {
  struct Entry {
    std::filesystem::file_time_type used;
    std::int64_t bytes = 0;
    std::filesystem::path file;
  };
  std::vector<Entry> entries;
  std::int64_t total = 0;
  std::error_code error;  // another process may be trimming too
  for (std::filesystem::directory_iterator each(folder, error), end; each != end; each.increment(error)) {
    const auto bytes = static_cast<std::int64_t>(each->file_size(error));
    if (!error) total += entries.emplace_back(each->last_write_time(error), bytes, each->path()).bytes;
  }
  if (total <= mostBytes) return;
  std::ranges::sort(entries, {}, &Entry::used);
  for (auto oldest = entries.begin(); oldest != entries.end() && total > mostBytes / 4 * 3; ++oldest) {
    if (std::filesystem::remove(oldest->file, error)) total -= oldest->bytes;
  }
}

std::optional<std::string> readSealed(const std::filesystem::path& file) {
  try {
    const std::string stored = readFile(file);
    const std::string contents = stored.substr(0, stored.size() - contentHash("").size());
    if (stored != sealed(contents, file)) return std::nullopt;
    noteUse(file);
    return contents;
  } catch (const Error&) {
    return std::nullopt;
  }
}

bool writeSealed(const std::filesystem::path& file, const std::string& contents, std::int64_t usualLimit) {
  try {
    std::error_code ignored;
    std::filesystem::create_directories(file.parent_path(), ignored);
    writeFile(file, sealed(contents, file));
    trimIfDue(file.parent_path(), std::ssize(contents), cacheLimit(usualLimit));
    return true;
  } catch (const Error&) {
    return false;
  }
}

}  // namespace fusescope
