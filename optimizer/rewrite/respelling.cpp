#include "optimizer/rewrite/respelling.h"

#include <algorithm>

#include "model/numeric.h"
#include "optimizer/rewrite/opset.h"

namespace fusescope::rewriting {
namespace {

/// Absent if nothing changed.
std::optional<Graph> respelledGraph(const Model& model, const Graph& graph, Ledger& ledger, const Respell& respell) {
  Editor editor(model, graph, ledger);
  const Scope scope{editor.graph(), model.opset(), true};
  bool changed = false;
  for (const NodeId id : editor.order()) {
    if (!editor.isAlive(id)) continue;
    const Node& node = scope.graph.nodes[id];
    for (std::size_t slot = 0; slot < node.attributes.size(); ++slot) {
      const auto* body = std::get_if<GraphPtr>(&node.attributes[slot].value);
      std::optional<Graph> other = body ? respelledGraph(model, **body, ledger, respell) : std::nullopt;
      changed = changed || other;
      if (other) editor.setBody(id, slot, std::move(*other));
    }
    Outcome outcome = respell(scope, node);
    if (auto* replacement = std::get_if<Replacement>(&outcome)) {
      editor.commit(std::move(*replacement));
      changed = true;
    }
  }
  return changed ? std::optional(std::move(editor).finish(false)) : std::nullopt;
}

Outcome asOnnxRuntimeOperator(const Scope& scope, const Node& node) {
  Replacement result(scope, {&node});
  if (node.is("Swish")) {
    result.makes(node, "QuickGelu", node.inputs, {{"alpha", node.attribute("alpha", 1.0F)}});
  } else {
    result.makes(node, node.attribute<std::string>("approximate", "") == "tanh" ? "FastGelu" : "Gelu", node.inputs);
  }
  result.nodes.back().node.domain = onnxRuntimeDomain;
  return result;
}

/// ONNX Runtime wants a row of the mask for each query. And a row that is wholly masked gives NaN in the result just as
/// in the probabilities, so the guard against that can come after the node.
Outcome asStandardAttention(const Scope& scope, const Node& node) {
  const ValueId mask = node.input(3);
  const bool lacksRows = mask != none && scope.dim(mask, -2) == Dim(1) && scope.dim(node.inputs[0], -2) != Dim(1);
  const bool isGuarded = node.attribute<std::int64_t>("nan_to_zero", 0) != 0;
  if (!lacksRows && !isGuarded) return NoMatch{};

  Replacement result(scope, {&node});
  std::vector<ValueId> inputs = node.inputs;
  if (lacksRows) {
    const ValueId rows = result.add("Shape", {inputs[0]}, {{"start", std::int64_t{-2}}, {"end", std::int64_t{-1}}});
    const ValueId shape = result.add("Concat", {rows, result.list("columns", {1})}, {{"axis", std::int64_t{0}}});
    inputs[3] = result.add("Expand", {mask, shape});
  }
  Node& copy = result.copy(node, inputs);
  dropAttribute(copy, "nan_to_zero");
  ValueId output = copy.outputs[0];
  if (isGuarded) {
    const ValueId zero = result.weight("zero", tensorOfReals(scope.element(inputs[0]), {}, std::vector<double>{0}));
    output = result.add("Where", {result.add("IsNaN", {output}), zero, output});
  }
  return result.gives(node.outputs[0], output);
}

}  // namespace

Model respelled(const Model& model, Ledger& ledger, const Respell& respell) {
  Model result = model;
  if (std::optional<Graph> graph = respelledGraph(model, *model.graph, ledger, respell)) {
    result.graph = std::make_shared<const Graph>(std::move(*graph));
  }
  return result;
}

bool hasOnnxRuntimeSpelling(const Node& node) { return isAnyOf(&node, "Gelu Swish"); }

Model respelledForExport(const Model& model, Ledger& ledger) {
  bool needsImport = false;
  Model result = respelled(model, ledger, [&](const Scope& scope, const Node& node) -> Outcome {
    if (node.role.empty()) return NoMatch{};  // the file's own
    if (node.is("Attention")) return asStandardAttention(scope, node);
    if (!hasOnnxRuntimeSpelling(node) || opsetOf(node) <= scope.opset) return NoMatch{};
    needsImport = true;
    return asOnnxRuntimeOperator(scope, node);
  });
  if (needsImport) result.opsets.try_emplace(std::string(onnxRuntimeDomain), 1);
  return result;
}

}  // namespace fusescope::rewriting
