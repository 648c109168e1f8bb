#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

namespace fusescope {

struct AvailableMemory {
  std::int64_t bytes = 0;
  std::string bound;  ///< what sets it: "on this machine", "in this container or control group"
};

/// How much more this process can take: the least that the machine, its control groups and its own limit on address
/// space allow. Absent if the system does not say. `root` holds /proc and /sys.
std::optional<AvailableMemory> availableMemory(const std::filesystem::path& root = "/");

/// Throws if there is less: "<what> needs 31 GiB of memory, but 7.8 GiB is available on this machine".
/// For small amounts it costs nothing.
void requireMemory(std::int64_t bytes, std::string_view what);

}  // namespace fusescope
