#include "optimizer/draft.h"

#include <algorithm>
#include <numeric>

#include "model/distinct.h"
#include "model/gradients/roles.h"
#include "model/kernel/traversal.h"
#include "optimizer/dfp/widening.h"
#include "optimizer/fusion/switches.h"
#include "optimizer/gpu/narrow_operands.h"
#include "optimizer/gpu/placement.h"
#include "optimizer/node_choices.h"
#include "optimizer/training/phases.h"

namespace fusescope {

using kernel::Expr;
using kernel::Op;

namespace {

std::vector<NodePath> originsOfStages(const Draft& draft, std::initializer_list<StageId> stages) {
  std::vector<NodePath> origins;
  for (const StageId id : stages) {
    if (const NodeId node = draft.stage(id).node; node != none) origins.append_range(draft.graph.nodes[node].origins);
  }
  return origins;
}

/// One that has none comes after all that have.
std::int64_t rankOf(const Recipe& recipe, std::string_view implementation, const Node& node) {
  const std::string pass = recipe.edits.training ? formatted(":{}", passOf(node)) : "";
  for (const std::string_view type : {gradients::layerOf(node), std::string_view("*")}) {
    const auto found = recipe.tuning.ranks.find(formatted("{}:{}{}", implementation, type, pass));
    if (found != recipe.tuning.ranks.end()) return found->second;
  }
  return INT64_MAX;
}

/// Whether the stage's readers compute it as they load it.
bool isFree(const Draft& draft, const kernel::Stage& stage) {
  const kernel::Program& program = draft.schedule.program;
  if (isView(stage) || dfp::onlyUnpacks(program, stage) || dfp::onlyConvertsPixels(program, stage)) return true;
  if (!stage.body || !stage.name.empty()) return false;
  if (gpu::isOnGpu(draft, stage.node)) return gpu::onlyWidens(stage);
  const Expr narrow = draft.target.hasBf16Products ? dfp::bfloat16In(stage.body) : Expr();
  return narrow && isView({.body = narrow});
}

}  // namespace

bool isView(const kernel::Stage& stage) {
  if (!stage.body || stage.concatenation) return false;
  if (stage.body->op == Op::Constant) return true;
  return stage.body->op == Op::Load && std::ranges::none_of(stage.body->indices, &kernel::Index::readsData);
}

Draft::Draft(const Graph& graph, const Recipe& recipe, const Target& target, kernel::Program program)
    : graph(graph), recipe(recipe), target(target), schedule{.program = std::move(program)} {
  for (const kernel::Stage& stage : schedule.program.stages) notes.push_back({.lowered = stage.body});
  schedule.placements.resize(notes.size());
}

Expr Draft::whole(StageId id) const { return schedule.program.load(id, kernel::axesOf(stage(id).extents)); }

StageId Draft::add(kernel::Stage stage) {
  notes.push_back({.lowered = stage.body, .order = rowMajorOrder(stage.extents.size()), .isNeeded = true});
  schedule.placements.emplace_back();
  if (stage.body) stage.body = throughViews(stage.body, stage.node);
  return schedule.program.add(std::move(stage));
}

StageId Draft::addCopy(StageId source, NodeId node) {
  const kernel::Stage& original = stage(source);
  return add(kernel::Stage{
      .name = original.name, .type = original.type, .extents = original.extents, .node = node, .body = whole(source)});
}

int Draft::add(Kernel kernel) {
  const int id = static_cast<int>(schedule.kernels.size());
  for (const StageId written : kernel.writes) notes[written].kernel = id;
  schedule.kernels.push_back(std::move(kernel));
  return id;
}

std::optional<Obstacle> Draft::barrier(const dfp::Rule& rule, NodeId from, NodeId to) const {
  using enum Obstacle::Remedy;
  if (from == to) return std::nullopt;
  const auto originsOf = [&](NodeId node) {
    return node == none ? std::span<const NodePath>() : graph.nodes[node].origins;
  };
  const std::string name(rule.name);
  // A view is read in place from either device.
  if (rule.name != dfp::views.name && gpu::isOnGpu(*this, from) != gpu::isOnGpu(*this, to))
    return Obstacle{"the two run on different devices"};
  if (!recipe.allows(rule.name)) return Obstacle{formatted("'{}' is switched off", name), SwitchOn, name};
  const bool fuses = rule.name == dfp::epilogues.name || rule.name == dfp::loopNests.name;
  if (fuses && from != none && graph.nodes[from].role.starts_with(partialSumRole))
    return Obstacle{"the sum is added up one input at a time, to save memory"};
  if (recipe.boundaries.empty() && recipe.fusionOffAt.empty()) return std::nullopt;
  for (const NodePath& origin : originsOf(from)) {
    if (isChosen(recipe.boundaries, "split", {&origin, 1}))
      return Obstacle{"the cluster is split here", Join, name, origin};
  }
  for (const NodeId node : {from, to}) {
    for (const NodePath& origin : originsOf(node)) {
      if (isOffAt(recipe, name, {&origin, 1}))
        return Obstacle{formatted("'{}' is switched off at {}", name, graph.nodes[node].label()), SwitchOn, name,
                        origin};
    }
  }
  return std::nullopt;
}

bool Draft::mayJoin(const dfp::Rule& rule, StageId from, StageId to) const {
  return !barrier(rule, stage(from).node, stage(to).node);
}

bool Draft::isJoinAsked(StageId id) const {
  return stage(id).node != none && isChosen(recipe.boundaries, "join", graph.nodes[stage(id).node].origins);
}

Obstacle Draft::obstacleAfter(StageId id, std::string reason, Obstacle::Remedy remedy) const {
  const std::vector<NodePath> origins = originsOfStages(*this, {id});
  if (origins.empty()) return {std::move(reason)};
  return {.reason = std::move(reason), .remedy = remedy, .node = origins.front()};
}

Obstacle Draft::obstacleOfOutput(StageId id) const {
  return obstacleAfter(id, formatted("{} is also a graph output", label(id)), Obstacle::Remedy::DropOutput);
}

Expr Draft::throughViews(const Expr& expr, NodeId node) const {
  return replaceLoads(expr, [&](const Expr& load) {
    const kernel::Stage& source = stage(load->stage);
    const bool seenThrough =
        isFree(*this, source) && runsItsBody(load->stage) && !barrier(dfp::views, source.node, node);
    return seenThrough ? at(source.body, load->indices) : load;
  });
}

std::vector<StageId> Draft::sourcesOf(StageId id) const {
  std::vector<Expr> reads;
  const auto read = [&](StageId source) { reads.push_back(throughViews(whole(source), stage(id).node)); };
  if (notes[id].libraryCall != none) {
    std::ranges::for_each(schedule.program.heavyOps[notes[id].libraryCall].inputs, read);
  } else if (const auto& concatenation = stage(id).concatenation) {
    std::ranges::for_each(concatenation->parts, read);
  } else if (stage(id).body) {
    reads.push_back(stage(id).body);
  }
  std::vector<StageId> sources;
  for (const Expr& expr : reads) {
    for (const Expr& load : loadsOf(expr)) sources.push_back(load->stage);
  }
  sortWithoutRepeats(sources);
  return sources;
}

bool Draft::runsItsBody(StageId id) const {
  return stage(id).body && !stage(id).concatenation && notes[id].libraryCall == none;
}

std::size_t Draft::choose(Knob::Kind kind, std::string key, std::vector<std::string> values, NodeId node) {
  if (values.size() < 2) return 0;
  const auto wish = recipe.tuning.choices.find(key);
  auto chosen = wish == recipe.tuning.choices.end() ? values.end() : std::ranges::find(values, wish->second);
  if (chosen == values.end() && kind == Knob::Kind::Implementation && node != none) {
    chosen = std::ranges::min_element(
        values, {}, [&](const std::string& value) { return rankOf(recipe, value, graph.nodes[node]); });
  }
  if (chosen == values.end()) chosen = values.begin();
  const std::size_t place = chosen - values.begin();
  Knob& knob = knobs.emplace_back(Knob{.kind = kind, .key = std::move(key), .value = *chosen});
  knob.values = std::move(values);
  if (node != none) knob.nodes = graph.nodes[node].origins;
  return place;
}

std::string Draft::label(StageId id) const {
  if (stage(id).name.empty() && stage(id).node != none) return graph.nodes[stage(id).node].label();
  return formatted("'{}'", stage(id).name);
}

void Draft::recordJoin(const dfp::Rule& rule, StageId chief, StageId other) {
  // A node's last stage bears its result's name, so each node is counted once.
  if (stage(chief).node == stage(other).node || stage(other).name.empty()) return;
  decisions.push_back(
      {.rule = std::string(rule.name), .applied = true, .nodes = originsOfStages(*this, {other, chief})});
}

void Draft::recordRefusal(const dfp::Rule& rule, StageId id, const Obstacle& obstacle) {
  if (!notes[id].boundary.reason.empty()) return;
  notes[id].boundary = obstacle;
  if (!recipe.allows(rule.name)) return;
  Decision refusal{.rule = std::string(rule.name),
                   .nodes = originsOfStages(*this, {id}),
                   .reason = obstacle.reason,
                   .isSwitchedOff = obstacle.remedy == Obstacle::Remedy::SwitchOn};
  if (refusal.isSwitchedOff) {
    std::erase(refusal.nodes, obstacle.node);
    refusal.nodes.insert(refusal.nodes.begin(), obstacle.node);
  }
  decisions.push_back(std::move(refusal));
}

std::vector<int> rowMajorOrder(std::size_t rank) {
  std::vector<int> order(rank);
  std::ranges::iota(order, 0);
  return order;
}

}  // namespace fusescope
