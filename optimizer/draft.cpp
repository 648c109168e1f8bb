#include "optimizer/draft.h"

#include <algorithm>
#include <numeric>

#include "model/kernel/traversal.h"
#include "optimizer/gpu/narrow_operands.h"
#include "optimizer/gpu/placement.h"

namespace fusescope {

using kernel::Expr;
using kernel::Op;

namespace {

/// Whether computing the stage where it is read costs no more than loading it.
bool isView(const kernel::Stage& stage) {
  if (!stage.body || stage.concatenation) return false;
  if (stage.body->op == Op::Constant) return true;
  return stage.body->op == Op::Load && std::ranges::none_of(stage.body->indices, &kernel::Index::readsData);
}

std::vector<NodePath> originsOfStages(const Draft& draft, std::initializer_list<StageId> stages) {
  std::vector<NodePath> origins;
  for (const StageId id : stages) {
    if (const NodeId node = draft.stage(id).node; node != none) origins.append_range(draft.graph.nodes[node].origins);
  }
  return origins;
}

}  // namespace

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

bool Draft::mayJoin(const dfp::Rule& rule, StageId a, StageId b) const {
  if (gpu::isOnGpu(*this, stage(a).node) != gpu::isOnGpu(*this, stage(b).node)) return false;
  return stage(a).node == stage(b).node || recipe.allows(rule.name);
}

Expr Draft::throughViews(const Expr& expr, NodeId node) const {
  const bool acrossNodes = recipe.allows(dfp::views.name);
  return replaceLoads(expr, [&](const Expr& load) {
    const kernel::Stage& source = stage(load->stage);
    const bool isFree = isView(source) || (gpu::onlyWidens(source) && gpu::isOnGpu(*this, source.node));
    const bool seenThrough = isFree && runsItsBody(load->stage) && (acrossNodes || source.node == node);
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
  std::ranges::sort(sources);
  sources.erase(std::ranges::unique(sources).begin(), sources.end());
  return sources;
}

bool Draft::runsItsBody(StageId id) const {
  return stage(id).body && !stage(id).concatenation && notes[id].libraryCall == none;
}

std::string Draft::label(StageId id) const {
  if (stage(id).name.empty() && stage(id).node != none) return graph.nodes[stage(id).node].label();
  return formatted("'{}'", stage(id).name);
}

void Draft::recordJoin(const dfp::Rule& rule, StageId chief, StageId other) {
  // A node's last stage bears its result's name, so each node is counted once.
  if (stage(chief).node == stage(other).node || stage(other).name.empty()) return;
  decisions.push_back(
      {.rule = std::string(rule.name), .applied = true, .nodes = originsOfStages(*this, {chief, other})});
}

void Draft::recordRefusal(const dfp::Rule& rule, StageId id, const std::string& reason) {
  if (!notes[id].boundary.empty()) return;
  if (!recipe.allows(rule.name)) {
    notes[id].boundary = formatted("'{}' is switched off", rule.name);
    return;
  }
  notes[id].boundary = reason;
  decisions.push_back({.rule = std::string(rule.name), .nodes = originsOfStages(*this, {id}), .reason = reason});
}

std::vector<int> rowMajorOrder(std::size_t rank) {
  std::vector<int> order(rank);
  std::ranges::iota(order, 0);
  return order;
}

}  // namespace fusescope
