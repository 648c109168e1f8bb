#include "model/analysis/diff.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <set>

#include "model/analysis/attribute_text.h"
#include "model/analysis/matching.h"
#include "model/numeric.h"
#include "model/system/files.h"

namespace fusescope {
namespace {

using Change = ModelDiff::Change;

std::string fromTo(std::string_view a, std::string_view b) { return formatted("{} → {}", a, b); }

double largestDifference(const Tensor& a, const Tensor& b) {
  const std::byte* left = a.bytes().data();
  const std::byte* right = b.bytes().data();
  const std::int64_t size = a.size();
  double largest = 0;
  for (std::int64_t i = 0; i < size; ++i) {
    const double x = realAt(a.type(), left, i);
    const double y = realAt(b.type(), right, i);
    if (std::isnan(x) != std::isnan(y)) return std::numeric_limits<double>::infinity();
    largest = std::fmax(largest, std::abs(x - y));  // which passes over a NaN
  }
  return largest;
}

/// Absent if the tensors are the same.
std::optional<ModelDiff::WeightPair> compareTensors(const Tensor& a, const Tensor& b) {
  const bool sameType = a.type() == b.type() && a.extents() == b.extents();
  ModelDiff::WeightPair pair{.detail =
                                 sameType ? "" : fromTo(toString(AttributeValue(a)), toString(AttributeValue(b)))};
  if (a.extents() != b.extents()) return pair;
  try {
    if (sameType && asText(a.bytes()) == asText(b.bytes())) return std::nullopt;
    if (isNumeric(a.type()) && isNumeric(b.type())) pair.maxDifference = largestDifference(a, b);
    pair.detail += sameType ? "differs" : ", and differs";
    if (pair.maxDifference) pair.detail += formatted(" by up to {:.3g}", *pair.maxDifference);
  } catch (const Error& error) {
    pair.detail = formatted("cannot be compared: {}", error.what());
  }
  return pair;
}

class GraphDiff {
 public:
  GraphDiff(const Graph& a, const Graph& b, std::stop_token stop)
      : m_a(a), m_b(b), m_stop(std::move(stop)), m_partners(matchNodes(a, b)), m_isPaired(b.nodes.size()) {}

  ModelDiff run() {
    for (const NodeId partner : m_partners) {
      if (partner != none) m_isPaired[partner] = true;
    }
    for (NodeId id = 0; id < std::ssize(m_a.nodes); ++id) {
      throwIfCancelled(m_stop);
      ModelDiff::NodePair pair{Change::Removed, id, m_partners[id]};
      if (pair.b != none) {
        pair.details = compareNodes(m_a.nodes[id], m_b.nodes[pair.b]);
        pair.change = pair.details.empty() ? Change::Same : Change::Changed;
      }
      m_diff.nodes.push_back(std::move(pair));
    }
    for (NodeId id = 0; id < std::ssize(m_b.nodes); ++id) {
      if (!m_isPaired[id]) m_diff.nodes.push_back({Change::Added, none, id});
    }
    return std::move(m_diff);
  }

 private:
  std::vector<std::string> compareNodes(const Node& a, const Node& b) {
    std::vector<std::string> details;
    const auto note = [&](std::string_view what, const std::string& how) {
      if (!how.empty()) details.push_back(formatted("{}: {}", what, how));
    };
    if (a.op != b.op) note("operator", fromTo(a.op, b.op));
    if (a.domain != b.domain) note("domain", fromTo(a.domain, b.domain));
    std::map<std::string_view, std::pair<const AttributeValue*, const AttributeValue*>> attributes;
    for (const Attribute& attribute : a.attributes) attributes[attribute.name].first = &attribute.value;
    for (const Attribute& attribute : b.attributes) attributes[attribute.name].second = &attribute.value;
    for (const auto& [name, values] : attributes) note(name, compareAttributes(values.first, values.second));
    if (a.function && b.function) note("function", compareBodies(*a.function, *b.function));
    for (std::size_t slot = 0; slot < std::max(a.inputs.size(), b.inputs.size()); ++slot) {
      note(formatted("input {}", slot), compareInputs(a.input(slot), b.input(slot)));
    }
    if (a.outputs.size() != b.outputs.size())
      note("outputs", fromTo(std::to_string(a.outputs.size()), std::to_string(b.outputs.size())));
    return details;
  }

  // Each of these says how two things differ, or nothing.

  std::string compareAttributes(const AttributeValue* a, const AttributeValue* b) {
    if (!a || !b || a->index() != b->index()) return fromTo(a ? toString(*a) : "not set", b ? toString(*b) : "not set");
    if (const auto* tensor = std::get_if<Tensor>(a))
      return compareTensors(*tensor, std::get<Tensor>(*b)).value_or(ModelDiff::WeightPair()).detail;
    if (const auto* body = std::get_if<GraphPtr>(a)) return compareBodies(**body, *std::get<GraphPtr>(*b));
    if (const auto* raw = std::get_if<Unparsed>(a)) return raw->bytes == std::get<Unparsed>(*b).bytes ? "" : "differs";
    return toString(*a) == toString(*b) ? "" : fromTo(toString(*a), toString(*b));
  }

  std::string compareBodies(const Graph& a, const Graph& b) {
    const ModelDiff diff = GraphDiff(a, b, m_stop).run();
    if (diff.identical()) return "";
    return formatted("{} added, {} removed, {} changed; {} of its weights differ", diff.count(Change::Added),
                     diff.count(Change::Removed), diff.count(Change::Changed), diff.weights.size());
  }

  std::string compareInputs(ValueId a, ValueId b) {
    if (a == none && b == none) return "";
    const auto sourceOf = [](const Graph& graph, ValueId id) {
      return id == none ? "nothing" : formatted("'{}'", graph.values[id].name);
    };
    if (a == none || b == none || isRewired(a, b)) return fromTo(sourceOf(m_a, a), sourceOf(m_b, b));
    const Value& left = m_a.values[a];
    const Value& right = m_b.values[b];
    if (!left.weight || !right.weight) return "";
    if (auto pair = m_compared.emplace(a, b).second ? compareTensors(*left.weight, *right.weight) : std::nullopt) {
      m_diff.weights.push_back({a, b, pair->maxDifference, std::move(pair->detail)});
    }
    return left.type.toString() == right.type.toString() ? "" : fromTo(left.type.toString(), right.type.toString());
  }

  /// Reading from a node that was added, or instead of one that was removed, is that node's change and not this one's.
  [[nodiscard]] bool isRewired(ValueId a, ValueId b) const {
    const Value& left = m_a.values[a];
    const Value& right = m_b.values[b];
    if ((left.producer != none && m_partners[left.producer] == none) ||
        (right.producer != none && !m_isPaired[right.producer]))
      return false;
    const auto placeIn = [](const std::vector<ValueId>& list, ValueId id) {
      return std::ranges::find(list, id) - list.begin();
    };
    if (left.producer != none) {
      return m_partners[left.producer] != right.producer ||
             placeIn(m_a.nodes[left.producer].outputs, a) != placeIn(m_b.nodes[right.producer].outputs, b);
    }
    if (right.producer != none || left.weight.has_value() != right.weight.has_value()) return true;
    return !left.weight && left.name != right.name && placeIn(m_a.inputs, a) != placeIn(m_b.inputs, b);
  }

  const Graph& m_a;
  const Graph& m_b;
  std::stop_token m_stop;
  std::vector<NodeId> m_partners;
  std::vector<bool> m_isPaired;  ///< for each node of B
  std::set<std::pair<ValueId, ValueId>> m_compared;
  ModelDiff m_diff;
};

std::map<std::string, std::string> interfaceOf(const Model& model) {
  std::map<std::string, std::string> entries;
  const auto list = [&](std::string_view kind, const std::vector<ValueId>& values) {
    for (std::size_t i = 0; i < values.size(); ++i) {
      const Value& value = model.graph->values[values[i]];
      entries[formatted("{} {}", kind, i)] = formatted("'{}' {}", value.name, value.type.toString());
    }
  };
  list("input", model.graph->inputs);
  list("output", model.graph->outputs);
  for (const auto& [domain, version] : model.opsets)
    entries[domain.empty() ? "opset" : "opset of " + domain] = std::to_string(version);
  return entries;
}

}  // namespace

std::int64_t ModelDiff::count(Change change) const { return std::ranges::count(nodes, change, &NodePair::change); }

bool ModelDiff::identical() const {
  return count(Change::Same) == std::ssize(nodes) && weights.empty() && interface.empty();
}

ModelDiff diffModels(const Model& a, const Model& b, const std::stop_token& stop) {
  ModelDiff diff = GraphDiff(*a.graph, *b.graph, stop).run();
  auto before = interfaceOf(a);
  auto after = interfaceOf(b);
  for (const auto& entry : after) before.try_emplace(entry.first, "none");
  for (const auto& [what, was] : before) {
    const std::string& is = after.try_emplace(what, "none").first->second;
    if (was != is) diff.interface.push_back(formatted("{}: {}", what, fromTo(was, is)));
  }
  return diff;
}

}  // namespace fusescope
