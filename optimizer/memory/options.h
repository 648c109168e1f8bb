#pragma once

#include <span>
#include <vector>

#include "optimizer/options.h"

namespace fusescope {

/// A way to save memory that the user can switch.
struct MemorySwitch {
  std::string_view name;   ///< of its option
  std::string_view title;  ///< "Recompute"
  std::string_view help;
  MemoryChoices::Use MemoryChoices::* use = nullptr;
};

std::span<const MemorySwitch> memorySwitches();

/// "8MiB", "1.5 GB", "4096". Throws if it is no amount of bytes.
std::int64_t bytesFrom(std::string_view text);
/// The shortest text that bytesFrom() takes for exactly so many.
std::string spelledBytes(std::int64_t bytes);

std::vector<Option> memoryOptions();

}  // namespace fusescope
