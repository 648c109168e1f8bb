#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "optimizer/recipe.h"

namespace fusescope {

/// The one declaration of a choice in the Recipe. Its flag, its JSON key, its control in the window and its row in
/// docs/options.md all come from here. Its default is that of a new Recipe.
struct Option {
  enum class Type : std::uint8_t {
    Flag,  ///< "true" or "false"
    Integer,
    Text,  ///< one of `choices`, if there are any
    List,  ///< of `choices`, if there are any
  };
  /// A list's items, or any other value as one item.
  using Items = std::vector<std::string>;

  std::string_view name;   ///< "input-shape"
  std::string_view group;  ///< "Shapes", "Fusion", "Memory"
  Type type = Type::Text;
  std::string_view placeholder;  ///< "NAME:1,3,224,224"
  std::string_view help;         ///< one sentence
  std::vector<std::string_view> choices;
  char separator = ',';      ///< between a list's items in text
  bool isOursAlone = false;  ///< only our own back ends read it

  Items (*get)(const Recipe& recipe) = nullptr;
  /// Throws if an item is malformed. Callers use assign() or setOption(), which also check the choices.
  void (*set)(Recipe& recipe, const Items& items) = nullptr;

  /// The value as it is typed after the flag.
  [[nodiscard]] std::string text(const Recipe& recipe) const;
  /// Replaces the value. Throws, naming the option, if it is not valid.
  void assign(Recipe& recipe, const Items& items) const;
};

std::span<const Option> options();

/// Null if there is none. `_` and `-` are the same in names.
const Option* findOption(std::string_view name);

/// Replaces the value of the option of this name, or applies the alias of this name, from text as it is typed.
/// Throws, suggesting near names, if the name or the value is not valid.
/// What another tool's option asks for that we have nothing like is added to `warnings`.
void setOption(Recipe& recipe, std::string_view name, std::string_view text,
               std::vector<std::string>* warnings = nullptr);

/// The text of docs/options.md.
std::string optionsReference();

}  // namespace fusescope
