#include "model/graph.h"

namespace fusescope {

std::optional<Extents> TensorType::extents() const {
  if (!shape) return std::nullopt;
  Extents extents;
  extents.reserve(shape->size());
  for (const Dim& dim : *shape) {
    const auto number = dim.number();
    if (!number) return std::nullopt;
    extents.push_back(*number);
  }
  return extents;
}

TensorType TensorType::within(Container container) const {
  TensorType type{.element = element, .containers = {container}};
  type.containers.append_range(containers);
  return type;
}

std::string TensorType::toString() const {
  std::string text;
  for (const Container container : containers)
    text += container == Container::Sequence ? "sequence of " : container == Container::Map ? "map to " : "optional ";
  return text + std::string(nameOf(element)) + (shape ? fusescope::toString(*shape) : "");
}

std::vector<GraphPtr> Node::bodies() const {
  std::vector<GraphPtr> graphs;
  for (const Attribute& attribute : attributes) {
    if (const auto* body = std::get_if<GraphPtr>(&attribute.value)) graphs.push_back(*body);
  }
  if (function) graphs.push_back(function);
  return graphs;
}

std::string Node::label() const {
  if (!name.empty()) return formatted("{} '{}'", op, name);
  return origins.empty() ? op : formatted("{} #{}", op, origins.front().toString());
}

Error Node::error(std::string_view cause) const {
  return {Error::Kind::BadInput, formatted("{}: {}", label(), cause),
          origins.empty() ? std::nullopt : std::optional(origins.front())};
}

void Graph::link() {
  for (Value& value : values) {
    value.producer = none;
    value.consumers.clear();
    value.isOutput = false;
  }
  for (NodeId id = 0; id < std::ssize(nodes); ++id) {
    const auto consume = [&](ValueId value) {
      if (value == none) return;
      auto& consumers = values[value].consumers;
      if (consumers.empty() || consumers.back() != id) consumers.push_back(id);
    };
    for (const ValueId input : nodes[id].inputs) consume(input);
    for (const ValueId capture : nodes[id].captures) consume(capture);
    for (const ValueId output : nodes[id].outputs) {
      if (output != none) values[output].producer = id;
    }
  }
  for (const ValueId output : outputs) values[output].isOutput = true;
}

int Model::opset() const {
  const auto standard = opsets.find("");
  return standard == opsets.end() ? 1 : static_cast<int>(standard->second);
}

}  // namespace fusescope
