#pragma once

#include <algorithm>

#include "optimizer/recipe.h"

namespace fusescope {

/// What an input or output of the edited model is called in the file.
inline std::string nameBeforeRenames(const Edits& edits, const std::string& name) {
  const auto found = std::ranges::find(edits.renames, name, [](const auto& rename) { return rename.second; });
  return found == edits.renames.end() ? name : found->first;
}

}  // namespace fusescope
