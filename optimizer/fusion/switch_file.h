#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "optimizer/recipe.h"

// Another tool's file of fusion switches, in either of its forms: a line `Name:on` or `Name:off` for each pass, or JSON
// such as {"Switch": {"GraphFusion": {"Name": "off"}, "UBFusion": {"ALL": "on"}}}. Graph fusion stands for our
// rewrites, and UB fusion for our clustering rules. A name is that tool's or ours.

namespace fusescope {

/// Sets the switches that the file names. Returns a warning for each name that stands for none of ours.
std::vector<std::string> readSwitchFile(Recipe& recipe, const std::filesystem::path& file);

/// Writes the JSON form, with the switches that are not as they start. The form has no place for single occurrences.
void writeSwitchFile(const Recipe& recipe, const std::filesystem::path& file);

}  // namespace fusescope
