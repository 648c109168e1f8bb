#pragma once

#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "optimizer/importers/import.h"
#include "optimizer/recipe.h"

namespace fusescope {

/// Another tool's option, with one of its values, in terms of ours.
struct Alias {
  using Effects = std::vector<std::pair<std::string_view, std::string_view>>;

  std::string_view tool;
  std::string_view name;
  std::string_view value;  ///< "true" for a switch, which does nothing when it is false
  /// Options and their values. A list gains the item; any other option is set unless the user has set it.
  Effects effects;
  /// For an option whose values are too many to list. `value` and `effects` are then an example of what it does.
  void (*import)(Recipe& recipe, std::string_view value) = nullptr;
  /// In the place of `import`, for one that needs the model or other options, or that may leave a part aside.
  void (*importSome)(const Import& import) = nullptr;
  bool overrides = false;   ///< its effects replace what the user has set
  std::string_view family;  ///< if it has one, `name` is an example, and every name that starts so is this alias
  bool isModel = false;     ///< its value stands in the place of a command's MODEL
};

/// In the order in which they are applied.
std::span<const Alias> aliases();

/// Sets options of ours and of other tools' that were given together. Their order does not matter: ours come first,
/// and the others add to them. Returns a warning for each thing that we have nothing like. Throws, and changes nothing,
/// if one is not valid or two exclude one another.
std::vector<std::string> setOptions(Recipe& recipe, std::vector<Setting> settings, const ModelSource& model = {});

/// Whether it is an option of ours or of another tool's.
bool isOptionName(std::string_view name);

}  // namespace fusescope
