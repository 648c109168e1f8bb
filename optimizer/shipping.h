#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "optimizer/options.h"
#include "optimizer/target.h"

// The processors that a library can be compiled for, besides the one that we run on.

namespace fusescope {

struct CpuLevel {
  std::string_view name;
  std::string_view architecture;
  std::string_view processor;  ///< in LLVM's words, like the features
  std::string_view features;
  Target target;  ///< with caches that are usual for it
};

/// The first of each architecture is its usual one.
std::span<const CpuLevel> cpuLevels();
/// Null for this very processor. Throws if the level is of another architecture.
const CpuLevel* cpuLevelOf(const Shipping& shipping);
Target shippingTargetOf(const Recipe& recipe);
/// "x86_64" or "aarch64"
std::string_view hostArchitecture();

/// The group "Compiled library" of options().
std::vector<Option> shippingOptions();

}  // namespace fusescope
