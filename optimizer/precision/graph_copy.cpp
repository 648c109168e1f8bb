#include "optimizer/precision/graph_copy.h"

#include <algorithm>
#include <ranges>

#include "optimizer/precision/float_ports.h"
#include "optimizer/rewrite/compaction.h"

namespace fusescope::retyping {
namespace {

std::string_view suffixOf(ElementType type) {
  return type == ElementType::Float16 ? "fp16" : type == ElementType::BFloat16 ? "bf16" : "fp32";
}

Attribute castTo(ElementType type) { return {"to", std::int64_t{std::to_underlying(type)}}; }

/// Takes over what the file says of the old value, but for the type of its elements.
void inherit(Value& now, const Value& old) {
  now.name = old.name;
  now.declared = old.declared;
  if (now.declared) now.declared->element = now.type.element;
  now.unparsed = old.unparsed;
}

}  // namespace

GraphCopy::GraphCopy(const Graph& old, rewriting::Names& names, GraphCopy* outer)
    : m_old(old),
      m_names(names),
      m_outer(outer),
      m_graph{.name = old.name, .unparsed = old.unparsed},
      m_natives(old.values.size(), none) {
  for (const ValueId input : old.inputs) m_graph.inputs.push_back(native(input));
}

ValueId GraphCopy::outerIdOf(ValueId old) const {
  const Ids& captures = m_outer->m_current->captures;
  const auto found = std::ranges::find(captures, m_old.values[old].name, [&](ValueId id) -> const std::string& {
    return m_outer->m_old.values[id].name;
  });
  if (found == captures.end())
    throw m_outer->m_current->error(formatted("nothing computes '{}'", m_old.values[old].name));
  return *found;
}

const Tensor* GraphCopy::constant(ValueId old) const {
  if (old == none) return nullptr;
  return m_old.values[old].captured ? m_outer->constant(outerIdOf(old)) : m_old.values[old].constant();
}

void GraphCopy::start(const Node& node) {
  if (std::exchange(m_current, &node) != &node) m_helpers = 0;
}

ValueId GraphCopy::append(Value value) {
  m_graph.values.push_back(std::move(value));
  return static_cast<ValueId>(m_graph.values.size()) - 1;
}

ValueId GraphCopy::capture(ValueId outside) {
  const auto [known, isNew] = m_captured.try_emplace(outside);
  const Value& source = m_outer->value(outside);
  m_outer->m_capturedOut[source.name] = outside;
  if (isNew) known->second = append({.name = source.name, .type = source.type, .captured = true});
  return known->second;
}

ValueId GraphCopy::native(ValueId old) {
  if (old == none) return none;
  if (m_natives[old] != none) return m_natives[old];
  const Value& value = m_old.values[old];
  return m_natives[old] = value.captured ? capture(m_outer->native(outerIdOf(old))) : append(value);
}

GraphCopy::Ids GraphCopy::form(ValueId old, const std::string& key, const MakeForm& make) {
  if (const auto known = m_forms.find({old, key}); known != m_forms.end()) return known->second;
  Ids ids = m_old.values[old].captured ? m_outer->form(outerIdOf(old), key, make) : make(*this, old);
  if (m_old.values[old].captured) std::ranges::transform(ids, ids.begin(), [&](ValueId id) { return capture(id); });
  return m_forms[{old, key}] = std::move(ids);
}

ValueId GraphCopy::as(ValueId old, ElementType type, ConstantUse use) {
  const Tensor* elements = constant(old);
  // Where nothing needs fitting, all readers share one form.
  if (elements && use != ConstantUse::Number && !mayNeedFitting(*elements, type, use)) use = ConstantUse::Number;
  const std::string key = formatted("{}{}", suffixOf(type), elements ? std::to_underlying(use) : 0);
  return form(old, key, [=](GraphCopy& owner, ValueId id) -> Ids {
    const std::string name = formatted("{}_{}", owner.m_old.values[id].name, suffixOf(type));
    if (elements && elements->type() != type) return {owner.weight(name, convertedConstant(*elements, type, use))};
    const ValueId source = owner.native(id);
    if (owner.value(source).type.element == type) return {source};
    return {owner.add("Cast", {source}, name, type, {castTo(type)})};
  })[0];
}

ValueId GraphCopy::weight(const std::string& name, Tensor tensor) {
  const ElementType type = tensor.type();
  return append({.name = m_names.forValue(name), .type = {type}, .weight = std::move(tensor)});
}

GraphCopy::Ids GraphCopy::add(std::string op, Ids inputs,
                              const std::vector<std::pair<std::string, ElementType>>& results,
                              std::vector<Attribute> attributes) {
  Node node{.op = std::move(op), .inputs = std::move(inputs), .attributes = std::move(attributes)};
  for (const auto& [name, type] : results)
    node.outputs.push_back(append({.name = m_names.forValue(name), .type = {type}}));
  node.role = formatted("{}{}#{}", m_current ? m_current->role : "", node.op, m_helpers++);
  if (m_current) {
    node.name = m_current->name.empty() ? "" : m_names.forNode(formatted("{}_{}", m_current->name, node.op));
    if (!m_current->origins.empty()) node.origins = {m_current->origins[0]};
  }
  return m_graph.nodes.emplace_back(std::move(node)).outputs;
}

ValueId GraphCopy::add(std::string op, Ids inputs, const std::string& name, ElementType type,
                       std::vector<Attribute> attributes) {
  return add(std::move(op), std::move(inputs), {{name, type}}, std::move(attributes))[0];
}

void GraphCopy::makeHeir() {
  Node& node = m_graph.nodes.back();
  node.origins = m_current->origins;
  node.metadata = m_current->metadata;
}

GraphCopy::Ids GraphCopy::put(Node node, const std::vector<ElementType>& types) {
  const bool isTwin =
      std::ranges::any_of(node.outputs, [&](ValueId old) { return old != none && m_natives[old] != none; });
  if (isTwin) {
    node.name = m_names.forNode(node.name);
    node.role += "Twin";
  }
  for (auto&& [id, type] : std::views::zip(node.outputs, types)) {
    if (id == none) continue;
    const Value& old = m_old.values[id];
    id = append({.name = m_names.forValue(formatted("{}_{}", old.name, suffixOf(type))), .type = old.type});
    m_graph.values[id].type.element = type;
  }
  return m_graph.nodes.emplace_back(std::move(node)).outputs;
}

void GraphCopy::give(ValueId old, ValueId now) {
  if (old == none) return;
  m_natives[old] = now;
  // A graph's output is named last, and what stands for another old value too keeps that one's name.
  const bool isNew = !m_graph.nodes.empty() && std::ranges::contains(m_graph.nodes.back().outputs, now);
  if (isNew && !m_old.values[old].isOutput && m_named.insert(now).second)
    inherit(m_graph.values[now], m_old.values[old]);
}

void GraphCopy::giveOutputs(bool widens) {
  std::map<ValueId, ValueId> given;  // an output may be listed twice
  for (const ValueId old : m_old.outputs) {
    const Value& output = m_old.values[old];
    if (!given.contains(old)) {
      if (output.producer != none) start(m_old.nodes[output.producer]);
      const bool isOfFloats = isRetypable(output.type.element) && output.type.containers.empty();
      const bool isComputed = output.producer != none;
      const ElementType type = widens && isOfFloats && isComputed ? ElementType::Float32 : output.type.element;
      ValueId now = native(old);
      if (isOfFloats && value(now).type.element != type) now = add("Cast", {now}, output.name, type, {castTo(type)});
      const bool isFree = !value(now).weight && !value(now).captured && !m_capturedOut.contains(value(now).name) &&
                          !std::ranges::contains(m_graph.inputs, now) && !std::ranges::contains(m_graph.outputs, now);
      if (isComputed && !isFree) now = add("Identity", {now}, output.name, type);
      if (isComputed) inherit(m_graph.values[now], output);
      given[old] = now;
    }
    m_graph.outputs.push_back(given[old]);
  }
}

GraphCopy::Ids GraphCopy::capturesOf(const Node& node) const {
  Ids captures;
  for (const GraphPtr& body : node.bodies()) {
    for (const Value& value : body->values) {
      if (value.captured && !std::ranges::contains(captures, m_capturedOut.at(value.name)))
        captures.push_back(m_capturedOut.at(value.name));
    }
  }
  return captures;
}

Graph GraphCopy::finish(Ids& kept) && {
  std::vector<bool> isNeeded(m_graph.values.size());
  std::vector<bool> isSpare(m_graph.values.size());  // what new weights may have taken the place of
  for (ValueId old = 0; old < std::ssize(m_old.values); ++old) {
    const Value& value = m_old.values[old];
    if (value.producer == none || m_natives[old] == none || value.consumers.empty()) continue;
    const Node& producer = m_old.nodes[value.producer];
    isSpare[m_natives[old]] = value.constant() || (producer.is("Transpose") && constant(producer.input(0)));
  }
  const auto need = [&](const Ids& ids) {
    for (const ValueId id : ids | std::views::filter([](ValueId each) { return each != none; })) isNeeded[id] = true;
  };
  need(m_graph.inputs);
  need(m_graph.outputs);
  std::vector<Node> nodes;
  for (Node& node : m_graph.nodes | std::views::reverse) {
    if (node.outputs.size() == 1 && node.outputs[0] != none && isSpare[node.outputs[0]] && !isNeeded[node.outputs[0]])
      continue;
    for (const Ids* ids : {&node.inputs, &node.outputs, &node.captures}) need(*ids);
    nodes.push_back(std::move(node));
  }
  std::ranges::reverse(nodes);

  m_graph.nodes = std::move(nodes);
  rewriting::renumber(kept, rewriting::keepValues(m_graph, isNeeded));
  return std::move(m_graph);
}

}  // namespace fusescope::retyping
