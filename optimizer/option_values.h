#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "optimizer/options.h"

// How the Recipe's fields are spelled as an option's items. Each `from` throws if an item is malformed.

namespace fusescope::spelling {

using Items = Option::Items;

std::string_view trimmed(std::string_view text);
/// In lower case, with `-` for `_`: the form in which names of options and their choices are compared.
std::string normalized(std::string_view name);

/// What lies between the separators, trimmed, and without brackets around it all. Empty parts are left out.
std::vector<std::string_view> partsOf(std::string_view text, char separator);

bool flagFrom(std::string_view text);
/// The option as a flag for the field that these members lead to from a Recipe.
template <auto... Members>
Option asFlag(Option option) {
  option.type = Option::Type::Flag;
  option.get = [](const Recipe& r) { return Items{(r.*....*Members) ? "true" : "false"}; };
  option.set = [](Recipe& r, const Items& items) { (r.*....*Members) = flagFrom(items[0]); };
  return option;
}

std::int64_t integerFrom(std::string_view text, std::int64_t least, std::int64_t most);

/// "key=value"
Items itemsOf(const std::map<std::string, std::string>& pairs);
std::map<std::string, std::string> pairsFrom(const Items& items);
std::pair<std::string, std::string> pairFrom(const std::string& item);

/// "7=name", or "7"
Items itemsOf(const std::map<NodePath, std::string>& nodes);
std::map<NodePath, std::string> nodesFrom(const Items& items);

/// "what@7=name", "what@7" or "what@name", where `what` is one of `known`
Items itemsOf(const NodeChoices& choices);
NodeChoices nodeChoicesFrom(const Items& items, std::span<const std::string_view> known);
/// The part after the @.
NodeChoice nodeChoiceFrom(const std::string& text);
/// Without the `what@`, where it is the same for all.
Items itemsOfNodes(const NodeChoices& choices);
NodeChoices nodesChosenFor(std::string_view what, const Items& items);

/// The choice that the item spells.
std::string choiceFrom(std::string_view item, std::span<const std::string_view> choices);

/// A finite number that is not negative.
double amountFrom(std::string_view text);

}  // namespace fusescope::spelling
