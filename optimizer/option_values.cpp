#include "optimizer/option_values.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <ranges>

#include "model/error.h"
#include "model/letter_case.h"
#include "model/near_names.h"

namespace fusescope::spelling {
namespace {

constexpr std::int64_t largestInt = std::numeric_limits<int>::max();

}  // namespace

std::string_view trimmed(std::string_view text) {
  constexpr std::string_view blanks = " \t\r\n";
  text.remove_prefix(std::min(text.find_first_not_of(blanks), text.size()));
  return text.substr(0, text.find_last_not_of(blanks) + 1);
}

std::string normalized(std::string_view name) {
  std::string result = lowerCased(trimmed(name));
  std::ranges::replace(result, '_', '-');
  return result;
}

std::vector<std::string_view> partsOf(std::string_view text, char separator) {
  text = trimmed(text);
  if (text.starts_with('[') && text.ends_with(']')) text = text.substr(1, text.size() - 2);
  std::vector<std::string_view> parts;
  for (const auto part : std::views::split(text, separator)) {
    if (const std::string_view word = trimmed(std::string_view(part)); !word.empty()) parts.push_back(word);
  }
  return parts;
}

bool flagFrom(std::string_view text) {
  const std::string word = normalized(text);
  if (word == "true" || word == "1" || word == "on" || word == "yes") return true;
  if (word == "false" || word == "0" || word == "off" || word == "no") return false;
  throw badInput("'{}' is neither true nor false", text);
}

std::int64_t integerFrom(std::string_view text, std::int64_t least, std::int64_t most) {
  text = trimmed(text);
  const auto number = wholeTextAs<std::int64_t>(text);
  if (!number || *number < least || *number > most)
    throw badInput("'{}' is not a whole number from {} to {}", text, least, most);
  return *number;
}

Items itemsOf(const std::map<std::string, std::string>& pairs) {
  Items items;
  for (const auto& [key, value] : pairs) items.push_back(formatted("{}={}", key, value));
  return items;
}

std::pair<std::string, std::string> pairFrom(const std::string& item) {
  const std::size_t equals = item.rfind('=');
  if (equals == std::string::npos || equals == 0 || equals + 1 == item.size())
    throw badInput("'{}' is not two words with = between them", item);
  return {item.substr(0, equals), item.substr(equals + 1)};
}

std::map<std::string, std::string> pairsFrom(const Items& items) {
  std::map<std::string, std::string> pairs;
  for (const auto& [key, value] : items | std::views::transform(pairFrom)) pairs[key] = value;
  return pairs;
}

Items itemsOf(const std::map<NodePath, std::string>& nodes) {
  Items items;
  for (const auto& [path, name] : nodes) items.push_back(path.toString() + (name.empty() ? "" : "=" + name));
  return items;
}

std::map<NodePath, std::string> nodesFrom(const Items& items) {
  std::map<NodePath, std::string> nodes;
  for (const std::string_view item : items) {
    const std::size_t equals = std::min(item.find('='), item.size());
    if (item.starts_with('/') || item.find_first_not_of("0123456789/ ") < equals)
      throw badInput("'{}' is not a node's index, as in 7 or 7=conv1", item);
    NodePath path;
    for (const auto step : std::views::split(item.substr(0, equals), '/')) {
      path.steps.push_back(static_cast<int>(integerFrom(std::string_view(step), 0, largestInt)));
    }
    nodes[path] = item.substr(std::min(equals + 1, item.size()));
  }
  return nodes;
}

Items itemsOf(const NodeChoices& choices) {
  Items items;
  for (const auto& [what, node] : choices) {
    const bool hasBoth = !node.path.steps.empty() && !node.name.empty();
    items.push_back(formatted("{}@{}{}{}", what, node.path.toString(), hasBoth ? "=" : "", node.name));
  }
  return items;
}

NodeChoice nodeChoiceFrom(const std::string& text) {
  const std::string start = text.substr(0, text.find('='));
  if (start.empty() || start.starts_with('/') || start.find_first_not_of("0123456789/") != std::string::npos)
    return {.name = text};
  const std::map<NodePath, std::string> one = nodesFrom({text});
  return {one.begin()->first, one.begin()->second};
}

Items itemsOfNodes(const NodeChoices& choices) {
  Items items = itemsOf(choices);
  for (std::string& item : items) item.erase(0, item.find('@') + 1);
  return items;
}

NodeChoices nodesChosenFor(std::string_view what, const Items& items) {
  NodeChoices choices;
  for (const std::string& item : items) choices.emplace(what, nodeChoiceFrom(item));
  return choices;
}

NodeChoices nodeChoicesFrom(const Items& items, std::span<const std::string_view> known) {
  NodeChoices choices;
  for (const std::string& item : items) {
    const std::size_t at = item.find('@');
    if (at == std::string::npos || at + 1 == item.size()) {
      throw badInput("'{}' is not a choice, an @ and a node, as in {}@conv1", item, known.front());
    }
    choices.emplace(choiceFrom(item.substr(0, at), known), nodeChoiceFrom(item.substr(at + 1)));
  }
  return choices;
}

std::string choiceFrom(std::string_view item, std::span<const std::string_view> choices) {
  const std::string choice = normalized(item);
  if (const auto found = std::ranges::find(choices, choice, normalized); found != choices.end())
    return std::string(*found);
  throw badInput("'{}' is not one of {}{}", item, joined(choices, ", ", std::identity()), suggestion(choice, choices));
}

double amountFrom(std::string_view text) {
  text = trimmed(text);
  const auto number = wholeTextAs<double>(text);
  if (!number || !std::isfinite(*number) || *number < 0) throw badInput("'{}' is not a number of 0 or more", text);
  return *number;
}

}  // namespace fusescope::spelling
