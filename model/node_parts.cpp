#include "model/node_parts.h"

namespace fusescope {

std::vector<ValueId> sourcesOf(const Node& node) {
  std::vector<ValueId> sources = node.inputs;
  sources.append_range(node.captures);
  std::erase(sources, none);
  return sources;
}

std::vector<GraphPtr*> attributeBodiesOf(Node& node) {
  std::vector<GraphPtr*> bodies;
  for (Attribute& attribute : node.attributes) {
    if (auto* body = std::get_if<GraphPtr>(&attribute.value)) bodies.push_back(body);
  }
  return bodies;
}

std::vector<GraphPtr*> allBodiesOf(Node& node) {
  std::vector<GraphPtr*> bodies = attributeBodiesOf(node);
  if (node.function) bodies.push_back(&node.function);
  return bodies;
}

std::string qualifiedOpOf(const Node& node) { return node.domain.empty() ? node.op : node.domain + "." + node.op; }

Error blamedOn(const Node& node, const Error& error) {
  return error.node() || error.kind() != Error::Kind::BadInput ? error : node.error(error.what());
}

}  // namespace fusescope
