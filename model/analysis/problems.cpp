#include "model/analysis/problems.h"

#include <algorithm>
#include <set>

#include "model/format/schemas.h"

namespace fusescope {
namespace {

void checkGraph(const Model& model, const Graph& graph, const Node* owner, const std::stop_token& stop,
                std::vector<Problem>& problems) {
  for (const Node& node : graph.nodes) {
    throwIfCancelled(stop);
    if (const auto violation = format::schemaViolation(model, graph, node)) {
      const Error error = node.error(*violation);
      problems.push_back({Problem::Severity::Invalid, error.what(), error.node()});
    }
    for (const GraphPtr& body : node.bodies()) checkGraph(model, *body, &node, stop, problems);
  }
  for (const Value& value : graph.values) {
    if (!value.weight || !value.consumers.empty() || value.isOutput) continue;
    const std::string cause = formatted("nothing reads the weight '{}', {}", value.name, value.type.toString());
    const Error error = owner ? owner->error(cause) : badInput("{}", cause);
    problems.push_back({Problem::Severity::Warning, error.what(), error.node()});
  }
}

}  // namespace

std::vector<Problem> findProblems(const Model& model, const std::stop_token& stop) {
  std::vector<Problem> problems = model.problems;
  checkGraph(model, *model.graph, nullptr, stop, problems);
  std::ranges::stable_sort(problems, std::greater(), &Problem::severity);

  // That we cannot run a node is no news once it is known to be invalid.
  std::set<std::optional<NodePath>> invalid;
  for (const Problem& problem : problems) {
    if (problem.severity == Problem::Severity::Invalid && problem.node) invalid.insert(problem.node);
  }
  std::erase_if(problems, [&](const Problem& p) {
    return p.severity == Problem::Severity::Unsupported && invalid.contains(p.node);
  });
  return problems;
}

}  // namespace fusescope
