// Finds the nodes of one export of a model in the next.

#include <algorithm>
#include <unordered_map>

#include "profiler/runs/outline.h"

namespace fusescope {
namespace {

using Entry = const NodeOutline::value_type*;
using Stretch = std::span<const Entry>;
using Matches = std::map<NodePath, NodePath>;

std::vector<Entry> outlineEntries(const NodeOutline& outline) {
  std::vector<Entry> entries;
  for (const auto& entry : outline) entries.push_back(&entry);
  return entries;
}

/// A name that several have leads to `none`.
std::unordered_map<std::string_view, int> placesByName(Stretch nodes) {
  std::unordered_map<std::string_view, int> places;
  for (int place = 0; place < std::ssize(nodes); ++place) {
    const auto [found, isNew] = places.emplace(nodes[place]->second.key(), place);
    if (!isNew) found->second = none;
  }
  return places;
}

bool areAlike(Entry a, Entry b) {
  return a->second.op == b->second.op && a->first.steps.size() == b->first.steps.size();
}

/// An operator that is as frequent in both is paired up in order.
void matchByCount(Stretch before, Stretch after, Matches& matches) {
  std::map<std::pair<std::string_view, std::size_t>, std::pair<std::vector<Entry>, std::vector<Entry>>> kinds;
  for (const Entry node : before) kinds[{node->second.op, node->first.steps.size()}].first.push_back(node);
  for (const Entry node : after) kinds[{node->second.op, node->first.steps.size()}].second.push_back(node);
  for (const auto& [old, fresh] : kinds | std::views::values) {
    if (old.size() != fresh.size()) continue;
    for (const auto& [from, to] : std::views::zip(old, fresh)) matches.emplace(from->first, to->first);
  }
}

/// Pairs up the two ends for as long as their operators agree, and then what lies between.
void matchByPlace(Stretch before, Stretch after, Matches& matches) {
  const std::size_t shorter = std::min(before.size(), after.size());
  std::size_t head = 0;
  std::size_t tail = 0;
  while (head < shorter && areAlike(before[head], after[head])) ++head;
  while (tail < shorter && areAlike(before[before.size() - 1 - tail], after[after.size() - 1 - tail])) ++tail;
  // Where a repeated block was added or removed, the ends overlap, and nothing says which copy it was.
  if (const std::size_t both = head + tail; both > shorter) {
    head -= both - shorter;
    tail -= both - shorter;
  }
  matchByCount(before.first(head), after.first(head), matches);
  matchByCount(before.last(tail), after.last(tail), matches);
  matchByCount(before.subspan(head, before.size() - head - tail), after.subspan(head, after.size() - head - tail),
               matches);
}

Matches matchOutlines(Stretch before, Stretch after) {
  const auto oldPlaces = placesByName(before);
  const auto newPlaces = placesByName(after);
  std::vector<int> partners(before.size(), none);
  std::vector<bool> isTaken(after.size());
  Matches matches;
  for (const auto& [name, from] : oldPlaces) {
    const auto to = newPlaces.find(name);
    if (name.empty() || from == none || to == newPlaces.end() || to->second == none) continue;
    if (const std::string& op = before[from]->second.op; !op.empty() && op != after[to->second]->second.op) continue;
    partners[from] = to->second;
    isTaken[to->second] = true;
    matches.emplace(before[from]->first, after[to->second]->first);
  }
  for (std::size_t start = 0; start < before.size(); ++start) {
    if (partners[start] != none || (start > 0 && partners[start - 1] == none)) continue;
    const std::size_t newStart = start == 0 ? 0 : partners[start - 1] + 1;
    std::size_t end = start;
    std::size_t newEnd = newStart;
    while (end < before.size() && partners[end] == none) ++end;
    while (newEnd < after.size() && !isTaken[newEnd]) ++newEnd;
    matchByPlace(before.subspan(start, end - start), after.subspan(newStart, newEnd - newStart), matches);
  }
  return matches;
}

/// As withNodesLocated() finds them.
std::vector<NodePath> chosenIn(const NodeOutline& outline, const NodeChoice& choice) {
  const auto there = outline.find(choice.path);
  if (there != outline.end() && (choice.name.empty() || there->second.key() == choice.name)) return {choice.path};
  std::vector<NodePath> paths;
  for (const auto& [path, node] : outline) {
    if (!choice.name.empty() && node.key() == choice.name) paths.push_back(path);
  }
  return paths;
}

bool isPrefixIn(const NodeOutline& outline, std::string_view name) {
  return name.ends_with('*') && std::ranges::any_of(outline | std::views::values, [&](const OutlinedNode& node) {
           return node.key().starts_with(name.substr(0, name.size() - 1));
         });
}

}  // namespace

Rematch::Rematch(const NodeOutline& before, const NodeOutline& after)
    : m_before(&before), m_after(&after), m_matches(matchOutlines(outlineEntries(before), outlineEntries(after))) {}

std::vector<NodePath> Rematch::carried(std::span<const NodePath> nodes) const {
  std::vector<NodePath> found;
  for (const NodePath& node : nodes) {
    if (const auto match = m_matches.find(node); match != m_matches.end()) found.push_back(match->second);
  }
  std::ranges::sort(found);
  return found;
}

std::vector<NodePath> Rematch::follow(const NodeChoice& choice, std::string_view what,
                                      std::vector<std::string>& remarks) const {
  const std::vector<NodePath> chosen = chosenIn(*m_before, choice);
  if (chosen.empty()) {
    remarks.push_back(
        formatted("left over: {} at '{}'", what, choice.name.empty() ? choice.path.toString() : choice.name));
  }
  for (const NodePath& path : chosen) {
    const OutlinedNode& old = m_before->at(path);
    if (const auto match = m_matches.find(path); match == m_matches.end()) {
      remarks.push_back(formatted("left over: {} at {} '{}'", what, old.op, old.key()));
    } else if (const std::string& name = m_after->at(match->second).key(); name != old.key()) {
      remarks.push_back(formatted("matched by place: {} at {} '{}', now '{}'", what, old.op, old.key(), name));
    }
  }
  return carried(chosen);
}

Recipe Rematch::carried(Recipe recipe, std::vector<std::string>& remarks) const {
  for (NodeChoices* choices : recipe.nodeChoices()) {
    for (const auto& [what, choice] : std::exchange(*choices, {})) {
      if (isPrefixIn(*m_after, choice.name)) {
        choices->emplace(what, choice);
        continue;
      }
      for (const NodePath& path : follow(choice, choices == &recipe.fusionOffAt ? what + " off" : what, remarks))
        choices->emplace(what, NodeChoice{path, m_after->at(path).key()});
    }
  }
  for (const auto& [kept, name] : std::exchange(recipe.edits.keptNodes, {})) {
    for (const NodePath& path : follow({kept, name}, "keep-nodes", remarks))
      recipe.edits.keptNodes.emplace(path, m_after->at(path).name);
  }
  for (const std::string& output : std::exchange(recipe.edits.outNodes, {})) {
    const std::size_t colon = output.rfind(':');
    const NodeChoice node{.name = output.substr(0, colon)};
    if (colon == std::string::npos || chosenIn(*m_before, node).empty()) {  // a tensor's name
      recipe.edits.outNodes.push_back(output);
      continue;
    }
    for (const NodePath& path : follow(node, "out-nodes", remarks))
      recipe.edits.outNodes.push_back(m_after->at(path).key() + output.substr(colon));
  }
  return recipe;
}

}  // namespace fusescope
