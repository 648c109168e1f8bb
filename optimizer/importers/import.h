#pragma once

#include <filesystem>
#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "model/graph.h"
#include "optimizer/recipe.h"

namespace fusescope {

/// An option of ours or of another tool's, as it was typed.
struct Setting {
  std::string name;
  std::string value;
};

/// Gives the original model. It is called only by importers that look for nodes, inputs or outputs.
using ModelSource = std::function<const Model&()>;

/// What an importer works with.
struct Import {
  Recipe& recipe;
  std::string_view name;  ///< as it was typed
  std::string_view value;
  std::span<const Setting> settings;  ///< all that were given together, this one too
  const ModelSource& modelSource;
  std::vector<std::string>& warnings;  ///< for what is left aside

  /// Throws if there is none.
  [[nodiscard]] const Model& model() const;
  /// The value, for an option that names a file. Throws if there is no model, as in a recipe, which may be anyone's.
  [[nodiscard]] std::filesystem::path file() const;
  /// The last value that was given for another option; null if there is none.
  [[nodiscard]] const std::string* valueOf(std::string_view name) const;

  template <class... Args>
  void warn(std::format_string<const Args&...> format, const Args&... args) const {
    warnings.push_back(formatted(format, args...));
  }
};

}  // namespace fusescope
