#include "optimizer/memory/marks.h"

#include <algorithm>
#include <ranges>
#include <set>

#include "optimizer/memory/eviction.h"
#include "optimizer/memory/strategies.h"
#include "optimizer/node_choices.h"

namespace fusescope::memory {
namespace {

constexpr std::string_view recomputeAttribute = "_recompute_hint";
constexpr std::string_view swapAttribute = "_swap_to_host";

/// The buffer of the kernel that computes the original node, or of the Concat that it is.
int bufferWith(const Draft& draft, const NodePath& origin) {
  for (StageId id = draft.stageCount() - 1; id >= 0; --id) {
    const NodeId node = draft.stage(id).node;
    if (node == none || draft.stage(id).name.empty() || !std::ranges::contains(draft.graph.nodes[node].origins, origin))
      continue;
    const int owner = draft.notes[id].kernel;
    const int buffer = draft.schedule.bufferOf(owner == none ? id : draft.schedule.kernels[owner].writes[0]);
    if (buffer != none) return buffer;
  }
  return none;
}

bool isInForce(const Recipe& recipe, std::string_view mark) {
  const Strategies strategies = strategiesOf(recipe);
  return (mark == swapMark ? strategies.swap : strategies.recompute) != Reach::Never;
}

}  // namespace

Recipe withMarksOf(const Model& original, Recipe recipe) {
  const Graph& graph = *original.graph;
  const auto mark = [&](std::string_view how, const Node& node) {
    recipe.memory.marks.insert({std::string(how), {node.origins.at(0), nameForChoosing(graph, node)}});
  };
  for (const Node& node : graph.nodes) {
    if (std::ranges::contains(node.attributes, recomputeAttribute, &Attribute::name)) mark(recomputeMark, node);
    Extents slots = node.attribute(swapAttribute, Extents());
    if (const auto* slot = node.find<std::int64_t>(swapAttribute)) slots = {*slot};
    if (slots.empty() && std::ranges::contains(node.attributes, swapAttribute, &Attribute::name))
      throw node.error(formatted("'{}' must be the index of an input, or a list of them", swapAttribute));
    for (const std::int64_t slot : slots) {
      if (slot < 0 || slot >= std::ssize(node.inputs))
        throw node.error(formatted("'{}' names input {}, but it has {}", swapAttribute, slot, node.inputs.size()));
      const ValueId input = node.inputs[slot];
      if (input != none && graph.values[input].producer != none)
        mark(swapMark, graph.nodes[graph.values[input].producer]);
    }
  }
  return recipe;
}

Model withoutMarks(Model model) {
  const auto isMark = [](const Attribute& each) {
    return each.name == recomputeAttribute || each.name == swapAttribute;
  };
  const auto hasMark = [&](const Node& node) { return std::ranges::any_of(node.attributes, isMark); };
  if (std::ranges::none_of(model.graph->nodes, hasMark)) return model;
  Graph graph = *model.graph;
  for (Node& node : graph.nodes) std::erase_if(node.attributes, isMark);
  model.graph = std::make_shared<const Graph>(std::move(graph));
  return model;
}

bool isMarked(const Draft& draft, StageId stage) {
  const int owner = draft.notes[stage].kernel;
  for (const NodeId node : {draft.stage(stage).node, owner == none ? none : draft.schedule.kernels[owner].node}) {
    for (const std::string_view mark : {recomputeMark, swapMark}) {
      if (node != none && isChosen(draft.recipe.memory.marks, mark, draft.graph.nodes[node].origins) &&
          isInForce(draft.recipe, mark))
        return true;
    }
  }
  return false;
}

std::vector<Decision> evictMarked(const Draft& draft, Flow& flow) {
  std::vector<Decision> decisions;
  std::set<int> evicted;
  for (const auto& [how, node] : draft.recipe.memory.marks) {
    const bool swaps = how == swapMark;
    const int buffer = bufferWith(draft, node.path);
    std::string_view cause;
    if (!isInForce(draft.recipe, how)) {
      cause = "is not followed, as the strategy is off by its switch or by the preset";
    } else if (buffer == none) {
      cause = "has no memory of its own";
    } else if (evicted.contains(buffer)) {
      cause = "is dropped by another mark already";
    } else if (evictItem(flow, buffer, swaps)) {
      evicted.insert(buffer);
    } else {
      cause = swaps ? "is an output, or waits for no other kernel"
                    : "is an output or oneDNN's, or waits for no other kernel";
    }
    decisions.push_back({.rule = how,
                         .applied = cause.empty(),
                         .nodes = {node.path},
                         .reason = cause.empty() ? "" : formatted("'{}' {}", node.name, cause)});
  }
  return decisions;
}

}  // namespace fusescope::memory
