#include "optimizer/rewrite/replacement.h"

#include <ranges>

namespace fusescope::rewriting {

Replacement::Replacement(const Scope& scope, std::vector<const Node*> matched)
    : scope(&scope), firstId(static_cast<ValueId>(scope.graph.values.size())), matched(std::move(matched)) {}

std::string Replacement::nameFor(std::string_view role) const {
  const std::vector<ValueId>& outputs = matched.front()->outputs;
  const bool isNamed = !outputs.empty() && outputs[0] != none;
  constexpr std::size_t longestStem = 160;  // names must not grow along a chain of rewrites
  const std::string_view stem = isNamed ? std::string_view(scope->name(outputs[0])) : "";
  return formatted("{}_{}", stem.size() > longestStem ? "value" : stem, role);
}

ValueId Replacement::value(std::string name) {
  values.push_back({.name = std::move(name)});
  return firstId + static_cast<ValueId>(values.size()) - 1;
}

ValueId Replacement::weight(std::string name, Tensor tensor) {
  const ValueId id = value(std::move(name));
  values.back().type = {tensor.type(), Shape(tensor.extents().begin(), tensor.extents().end())};
  values.back().weight = std::move(tensor);
  return id;
}

ValueId Replacement::list(std::string_view role, const Extents& integers) {
  return weight(nameFor(role), Tensor::ofIntegers({std::ssize(integers)}, integers));
}

ValueId Replacement::add(std::string op, Ids inputs, Attributes attributes) {
  const ValueId result = value(nameFor(op));
  nodes.push_back(
      {{.op = std::move(op), .inputs = std::move(inputs), .outputs = {result}, .attributes = std::move(attributes)}});
  return result;
}

ValueId Replacement::put(std::string op, Ids inputs, Attributes attributes, const Node* old) {
  const ValueId result = add(std::move(op), std::move(inputs), std::move(attributes));
  nodes.back().heirOf = old ? old : matched.front();
  return result;
}

Node& Replacement::copy(const Node& old, Ids inputs) {
  Node node{.op = old.op,
            .domain = old.domain,
            .inputs = std::move(inputs),
            .captures = old.captures,
            .attributes = old.attributes,
            .function = old.function};
  for (const ValueId output : old.outputs) node.outputs.push_back(output == none ? none : value(scope->name(output)));
  return nodes.emplace_back(std::move(node), &old).node;
}

Replacement::Ids Replacement::outputs(std::size_t count) {
  Node& node = nodes.back().node;
  while (node.outputs.size() < count) node.outputs.push_back(value(nameFor(node.op)));
  return node.outputs;
}

Replacement& Replacement::gives(ValueId old, ValueId now) {
  if (old != none) results.emplace_back(old, now);
  return *this;
}

Replacement& Replacement::rewires(const Node& old, Ids inputs) {
  const Node& heir = copy(old, std::move(inputs));
  for (const auto [before, now] : std::views::zip(old.outputs, heir.outputs)) gives(before, now);
  return *this;
}

Replacement& Replacement::makes(const Node& last, std::string op, Ids inputs, Attributes attributes) {
  return gives(last.outputs[0], put(std::move(op), std::move(inputs), std::move(attributes)));
}

Replacement bypass(const Scope& scope, const Node& node, ValueId source) {
  return Replacement(scope, {&node}).gives(node.outputs[0], source);
}

Replacement rewired(const Scope& scope, const Node& node, Replacement::Ids inputs) {
  Replacement result(scope, {&node});
  result.rewires(node, std::move(inputs));
  return result;
}

void setAttribute(Node& node, std::string_view name, AttributeValue value) {
  dropAttribute(node, name);
  node.attributes.push_back({std::string(name), std::move(value)});
}

void dropAttribute(Node& node, std::string_view name) {
  std::erase_if(node.attributes, [&](const Attribute& attribute) { return attribute.name == name; });
}

}  // namespace fusescope::rewriting
