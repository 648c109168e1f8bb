#include "optimizer/rewrite/scope.h"

#include <algorithm>

#include "model/numeric.h"

namespace fusescope::rewriting {

const Tensor* Scope::constant(ValueId id) const { return id == none ? nullptr : value(id).constant(); }

std::optional<double> Scope::scalar(ValueId id) const {
  const Tensor* tensor = constant(id);
  if (!tensor || tensor->size() != 1 || !isNumeric(tensor->type())) return std::nullopt;
  return tensor->toDoubles().front();
}

const Shape* Scope::shape(ValueId id) const {
  if (id == none) return nullptr;
  const std::optional<Shape>& known = value(id).type.shape;
  return known ? &*known : nullptr;
}

bool Scope::sameShape(ValueId a, ValueId b) const { return shape(a) && shape(b) && *shape(a) == *shape(b); }

bool Scope::broadcastsTo(ValueId id, ValueId target) const {
  const Shape* small = shape(id);
  const Shape* large = shape(target);
  if (small && small->empty()) return true;
  if (!small || !large || small->size() > large->size()) return false;
  return std::equal(small->rbegin(), small->rend(), large->rbegin(),
                    [](const Dim& a, const Dim& b) { return a == Dim(1) || a == b; });
}

bool Scope::isNarrowFloat(ValueId id) const {
  const ElementType type = value(id).type.element;
  return isFloat(type) && type != ElementType::Float64;
}

const Node* Scope::producer(ValueId id, std::string_view op) const {
  if (id == none || value(id).producer == none) return nullptr;
  const Node& node = graph.nodes[value(id).producer];
  return node.is(op.empty() ? node.op : op) && node.outputs[0] == id ? &node : nullptr;
}

const Node* Scope::reader(ValueId id, std::string_view op) const {
  for (const NodeId consumer : value(id).consumers) {
    if (graph.nodes[consumer].is(op)) return &graph.nodes[consumer];
  }
  return nullptr;
}

const Node* Scope::soleReader(ValueId id) const {
  const Value& read = value(id);
  return read.consumers.size() == 1 && !read.isOutput ? &graph.nodes[read.consumers[0]] : nullptr;
}

bool isBinary(const Node* node, std::string_view op) {
  return node && node->is(op) && node->attributes.empty() && node->inputs.size() == 2 && node->outputs.size() == 1 &&
         node->inputs[0] != none && node->inputs[1] != none && node->outputs[0] != none;
}

}  // namespace fusescope::rewriting
