#include "optimizer/rewrite/scope.h"

#include <algorithm>

#include "model/numeric.h"

namespace fusescope::rewriting {

int Scope::firstWith(std::string key, int id) const { return seen.try_emplace(std::move(key), id).first->second; }

const Tensor* Scope::constant(ValueId id) const { return id == none ? nullptr : value(id).constant(); }

std::optional<double> Scope::scalar(ValueId id) const {
  const Tensor* tensor = constant(id);
  if (!tensor || tensor->size() != 1 || !isNumeric(tensor->type())) return std::nullopt;
  return tensor->toDoubles().front();
}

std::optional<Extents> Scope::list(const Node& node, std::size_t slot, std::string_view attribute) const {
  if (node.input(slot) == none) return node.attribute<Extents>(attribute, {});
  const Tensor* tensor = constant(node.input(slot));
  return tensor ? std::optional(tensor->toIntegers()) : std::nullopt;
}

ValueId Scope::constantOperand(const Node& node) const {
  if (isAnyOf(&node, "Add Mul") && constant(node.inputs[0])) return node.inputs[0];
  return constant(node.inputs[1]) ? node.inputs[1] : none;
}

bool Scope::readsOnlyConstants(const Node& node) const {
  return std::ranges::all_of(node.inputs, [&](ValueId input) { return input == none || constant(input); });
}

std::optional<Scope::WithNumber> Scope::withNumber(const Node* node, std::string_view op) const {
  if (!isBinary(node, op)) return std::nullopt;
  for (int slot = 1; slot >= (op == "Add" || op == "Mul" ? 0 : 1); --slot) {
    const ValueId tensor = node->inputs[1 - slot];
    const std::optional<double> number = scalar(node->inputs[slot]);
    if (number && broadcastsTo(node->inputs[slot], tensor)) return WithNumber{tensor, *number};
  }
  return std::nullopt;
}

const Shape* Scope::shape(ValueId id) const {
  if (id == none) return nullptr;
  const std::optional<Shape>& known = value(id).type.shape;
  return known ? &*known : nullptr;
}

std::int64_t Scope::rank(ValueId id) const { return shape(id) ? std::ssize(*shape(id)) : -1; }

std::int64_t Scope::axisOf(ValueId id, std::int64_t axis) const {
  if (axis < -rank(id) || axis >= rank(id)) return -1;
  return axis < 0 ? axis + rank(id) : axis;
}

Dim Scope::dim(ValueId id, std::int64_t axis) const {
  return axisOf(id, axis) < 0 ? Dim() : (*shape(id))[axisOf(id, axis)];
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

bool Scope::fitsFloat32(ValueId id) const {
  const ElementType type = value(id).type.element;
  return isFloat(type) && type != ElementType::Float64;
}

bool Scope::isUsed(ValueId id) const { return id != none && (value(id).isOutput || !value(id).consumers.empty()); }

const Node* Scope::producer(ValueId id, std::string_view op) const {
  if (id == none || value(id).producer == none) return nullptr;
  const Node& node = graph.nodes[value(id).producer];
  return node.is(op.empty() ? node.op : op) && node.outputs[0] == id ? &node : nullptr;
}

const Node* Scope::privateProducer(ValueId id, std::string_view op) const {
  return id != none && soleReader(id) ? producer(id, op) : nullptr;
}

const Node* Scope::splitter(ValueId id) const {
  if (id == none || value(id).producer == none) return nullptr;
  const Node& node = graph.nodes[value(id).producer];
  return node.is("Split") ? &node : nullptr;
}

const Node* Scope::reader(ValueId id, std::string_view op) const {
  for (const NodeId consumer : value(id).consumers) {
    if (graph.nodes[consumer].is(op)) return &graph.nodes[consumer];
  }
  return nullptr;
}

std::vector<const Node*> Scope::readers(ValueId id, std::string_view op) const {
  std::vector<const Node*> found;
  for (const NodeId consumer : value(id).consumers) {
    const Node& node = graph.nodes[consumer];
    if (node.is(op) && node.input(0) == id && !node.outputs.empty() && node.outputs[0] != none) found.push_back(&node);
  }
  std::ranges::sort(found, {}, [&](const Node* node) { return idOf(*node); });
  return found;
}

const Node* Scope::soleReader(ValueId id) const {
  const Value& read = value(id);
  return read.consumers.size() == 1 && !read.isOutput ? &graph.nodes[read.consumers[0]] : nullptr;
}

bool isBinary(const Node* node, std::string_view op) {
  return node && node->is(op) && node->attributes.empty() && node->inputs.size() == 2 && node->outputs.size() == 1 &&
         node->inputs[0] != none && node->inputs[1] != none && node->outputs[0] != none;
}

bool isAnyOf(const Node* node, std::string_view ops) {
  if (!node || !node->domain.empty() || node->op.empty()) return false;
  for (std::size_t at = ops.find(node->op); at != std::string_view::npos; at = ops.find(node->op, at + 1)) {
    const std::size_t end = at + node->op.size();
    if ((at == 0 || ops[at - 1] == ' ') && (end == ops.size() || ops[end] == ' ')) return true;
  }
  return false;
}

bool mayVary(const Node& node) {
  return !node.domain.empty() || node.op.starts_with("Random") || isAnyOf(&node, "Bernoulli Multinomial Dropout") ||
         !node.bodies().empty();
}

}  // namespace fusescope::rewriting
