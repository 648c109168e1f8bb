#pragma once

#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "optimizer/recipe.h"

namespace fusescope {

/// Another tool's option, with one of its values, in terms of ours.
struct Alias {
  std::string_view tool;
  std::string_view name;
  std::string_view value;  ///< "true" for a switch, which does nothing when it is false
  /// Options and their values. A list gains the item; any other option is set unless the user has set it.
  std::vector<std::pair<std::string_view, std::string_view>> effects;
  /// For an option whose values are too many to list. `value` and `effects` are then an example of what it does.
  void (*import)(Recipe& recipe, std::string_view value) = nullptr;
  /// In the place of `import`, for one that may leave a part of the value aside. It returns a warning for each.
  std::vector<std::string> (*importSome)(Recipe& recipe, std::string_view value) = nullptr;
};

std::span<const Alias> aliases();

/// False if this is no alias. Throws if it is one, but has no such value.
bool applyAlias(Recipe& recipe, std::string_view name, std::string_view value,
                std::vector<std::string>* warnings = nullptr);

/// The fusion switches that a pass of another tool's, or one of our own names, stands for.
std::vector<std::string_view> switchesForPass(std::string_view pass);
/// The other tool's name for just this switch, or else our own.
std::string_view passForSwitch(std::string_view name);
/// Theirs and ours.
std::vector<std::string_view> passNames();

}  // namespace fusescope
