#pragma once

#include <string_view>

#include "optimizer/recipe.h"

// Other tools' options that give sizes to open dimensions.

namespace fusescope::importing {

/// "1,4,16"
void importBatchSizes(Recipe& recipe, std::string_view text);
/// "240,320;480,640"
void importImageSizes(Recipe& recipe, std::string_view text);
/// "1,32;4,64", with a size for each open dimension in turn
void importSizeGroups(Recipe& recipe, std::string_view text);
/// "true,false,8": each in turn stays open, is fixed, or gets that size.
void importVariableDimensions(Recipe& recipe, std::string_view text);

}  // namespace fusescope::importing
