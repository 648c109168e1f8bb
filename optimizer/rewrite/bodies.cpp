#include "optimizer/rewrite/bodies.h"

#include <map>
#include <ranges>

#include "optimizer/rewrite/compaction.h"

namespace fusescope::rewriting {

Outcome bodyInPlaceOf(const Scope& scope, const Node& owner, const Graph& body, std::span<const ValueId> inputs) {
  if (body.outputs.size() < owner.outputs.size()) return NoMatch{};
  std::map<std::string_view, ValueId> captures;
  for (const ValueId id : owner.captures) captures.emplace(scope.name(id), id);

  Replacement result(scope, {&owner});
  std::vector<ValueId> ids;
  for (const Value& value : body.values) {
    if (value.weight) {
      ids.push_back(result.weight(value.name, *value.weight));
    } else if (value.producer != none) {
      ids.push_back(result.value(value.name));
    } else {
      ids.push_back(value.captured && captures.contains(value.name) ? captures[value.name] : none);
    }
  }
  for (const auto [inside, outside] : std::views::zip(body.inputs, inputs)) ids[inside] = outside;

  for (const Node& inner : body.nodes) {
    Replacement::NewNode& fresh = result.nodes.emplace_back(inner);
    for (const ValueId captured : inner.captures) {
      if (ids[captured] == none)
        return refuse("a body inside it reads '{}', which is left out", body.values[captured].name);
      fresh.capturedAs.push_back(body.values[captured].name);
    }
    for (auto* list : {&fresh.node.inputs, &fresh.node.outputs, &fresh.node.captures}) renumber(*list, ids);
  }
  for (const auto [outside, inside] : std::views::zip(owner.outputs, body.outputs)) {
    if (ids[inside] != none) result.gives(outside, ids[inside]);
  }
  return result;
}

}  // namespace fusescope::rewriting
