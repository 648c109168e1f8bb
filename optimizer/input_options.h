#pragma once

#include <string>
#include <string_view>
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

namespace spelling {

/// What lies between the separators, trimmed, and without brackets around it all. Empty parts are left out.
std::vector<std::string_view> partsOf(std::string_view text, char separator);

}  // namespace spelling

}  // namespace fusescope
