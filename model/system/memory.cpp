#include "model/system/memory.h"

#include <sys/resource.h>

#include <algorithm>
#include <charconv>

#include "model/error.h"
#include "model/system/files.h"
#include "model/units.h"

namespace fusescope {
namespace {

/// Starts with a line break, so that every key follows one. Nothing else if there is no such file.
std::string systemFile(const std::filesystem::path& file) {
  try {
    return "\n" + readFile(file);
  } catch (const Error&) {
    return "\n";
  }
}

/// The number on the line that starts with the key. "max" is none.
std::optional<std::int64_t> figureAfter(std::string_view text, std::string_view key = {}) {
  const std::size_t line = text.find(formatted("\n{}", key));
  if (line == std::string_view::npos) return std::nullopt;
  text.remove_prefix(std::min(text.find_first_not_of(" \t", line + 1 + key.size()), text.size()));
  std::int64_t figure = 0;
  if (std::from_chars(text.data(), text.data() + text.size(), figure).ec != std::errc()) return std::nullopt;
  return figure;
}

/// The names of one version of control groups.
struct GroupFiles {
  std::string_view controller;  ///< in /proc/self/cgroup, and the folder under /sys/fs/cgroup
  std::string_view limit;
  std::string_view usage;
  std::string_view statistic;  ///< what the keys of memory.stat start with
};

/// Cached files count as used, but give way.
std::optional<std::int64_t> roomInGroup(const std::filesystem::path& group, const GroupFiles& files) {
  const auto limit = figureAfter(systemFile(group / files.limit));
  if (!limit) return std::nullopt;
  const std::string statistics = systemFile(group / "memory.stat");
  std::int64_t used = figureAfter(systemFile(group / files.usage)).value_or(0);
  for (const std::string_view cache : {"active_file ", "inactive_file "}) {
    used -= figureAfter(statistics, formatted("{}{}", files.statistic, cache)).value_or(0);
  }
  return *limit - std::max<std::int64_t>(used, 0);
}

/// The least room in the process's group and those above it. In a container, only the top one may be in sight.
std::optional<std::int64_t> roomInGroups(const std::filesystem::path& root, const GroupFiles& files) {
  const std::string groups = systemFile(root / "proc/self/cgroup");
  const std::string marker = formatted(":{}:/", files.controller);
  const std::size_t found = groups.find(marker);
  if (found == std::string::npos) return std::nullopt;
  const std::size_t start = found + marker.size();
  std::filesystem::path group = root / "sys/fs/cgroup" / files.controller;
  std::optional<std::int64_t> least = roomInGroup(group, files);
  for (const std::filesystem::path& part :
       std::filesystem::path(groups.substr(start, groups.find('\n', start) - start))) {
    const auto room = roomInGroup(group /= part, files);
    if (room && (!least || *room < *least)) least = room;
  }
  return least;
}

std::optional<std::int64_t> roomOnMachine(const std::filesystem::path& root) {
  const std::string figures = systemFile(root / "proc/meminfo");
  const auto free = figureAfter(figures, "MemAvailable:");
  if (!free) return std::nullopt;
  return 1024 * (*free + figureAfter(figures, "SwapFree:").value_or(0));
}

std::optional<std::int64_t> roomInAddressSpace(const std::filesystem::path& root) {
  rlimit limit{};
  if (getrlimit(RLIMIT_AS, &limit) != 0 || !std::in_range<std::int64_t>(limit.rlim_cur)) return std::nullopt;
  const std::int64_t used = 1024 * figureAfter(systemFile(root / "proc/self/status"), "VmSize:").value_or(0);
  return static_cast<std::int64_t>(limit.rlim_cur) - used;
}

}  // namespace

std::optional<AvailableMemory> availableMemory(const std::filesystem::path& root) {
  std::optional<AvailableMemory> least;
  const auto consider = [&](std::optional<std::int64_t> room, const char* bound) {
    if (room && (!least || *room < least->bytes)) least = AvailableMemory{std::max<std::int64_t>(*room, 0), bound};
  };
  constexpr auto inGroup = "in this container or control group";
  consider(roomOnMachine(root), "on this machine");
  consider(roomInGroups(root, {"", "memory.max", "memory.current", ""}), inGroup);
  consider(roomInGroups(root, {"memory", "memory.limit_in_bytes", "memory.usage_in_bytes", "total_"}), inGroup);
  consider(roomInAddressSpace(root), "under the limit on address space (ulimit -v)");
  return least;
}

void requireMemory(std::int64_t bytes, std::string_view what) {
  constexpr std::int64_t worthAsking = std::int64_t{32} << 20U;
  if (bytes < worthAsking) return;
  const std::optional<AvailableMemory> available = availableMemory();
  if (!available || bytes <= available->bytes) return;
  throw badInput("{} needs {} of memory, but {} is available {}", what, formatBytes(static_cast<double>(bytes)),
                 formatBytes(static_cast<double>(available->bytes)), available->bound);
}

}  // namespace fusescope
