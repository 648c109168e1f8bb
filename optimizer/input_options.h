#pragma once

#include <string>
#include <vector>

#include "optimizer/options.h"

namespace fusescope {

constexpr std::size_t mostShapeProfiles = 100;

/// The groups "Shapes" and "Pictures" of options().
std::vector<Option> inputOptions();

/// "3", "1~8" or "-1"
std::string toString(const SizeRange& range);
/// "batch=1,sequence=32", or "1,32"
std::string toString(const ShapeProfile& profile);

}  // namespace fusescope
