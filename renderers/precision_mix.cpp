#include "renderers/precision_mix.h"

#include <algorithm>
#include <map>
#include <numeric>

#include "optimizer/precision/choices.h"

namespace fusescope {
namespace {

QString titleOfPrecision(int place) { return QString::fromUtf8(nameOf(static_cast<Precision>(place))); }

Precision precisionOfResult(const Graph& graph, const Node& node) {
  if (node.outputs.empty() || node.outputs.front() == none) return Precision::Own;
  return precisionOfType(graph.values[node.outputs.front()].type.element);
}

}  // namespace

int PrecisionMix::total() const { return std::reduce(nodes.begin(), nodes.end()); }

std::optional<Precision> PrecisionMix::chief() const {
  if (total() == 0) return {};
  return static_cast<Precision>(nodes.rend() - std::ranges::max_element(nodes.rbegin(), nodes.rend()) - 1);
}

QString PrecisionMix::badge() const {
  const std::optional<Precision> most = chief();
  if (!most) return {};
  const int place = static_cast<int>(*most);
  return nodes[place] < total() ? "mixed" : titleOfPrecision(place).replace("-weights", " w");
}

QString PrecisionMix::text() const {
  QStringList parts;
  for (int place = precisionCount - 1; place >= 0; --place) {
    if (nodes[place] == 0) continue;
    if (nodes[place] == total()) return titleOfPrecision(place);
    parts << QString("%1 in %2").arg(nodes[place]).arg(titleOfPrecision(place));
  }
  return parts.join(", ");
}

std::vector<PrecisionMix> precisionMixesOf(const Diagram& diagram, std::span<const PrecisionDecision> decisions) {
  // Several nodes can come from one, which then counts as the narrowest of them.
  std::map<NodePath, Precision> byOrigin;
  for (const PrecisionDecision& decision : decisions) {
    for (const NodePath& node : decision.nodes) byOrigin[node] = std::max(byOrigin[node], decision.given);
  }
  const auto precisionOf = [&](const Graph& graph, const Node& node) {
    if (decisions.empty()) return precisionOfResult(graph, node);
    const auto found = node.origins.empty() ? byOrigin.end() : byOrigin.find(node.origins.front());
    return found == byOrigin.end() ? Precision::Own : found->second;
  };

  std::vector<PrecisionMix> mixes(diagram.items.size());
  for (auto id = static_cast<ItemId>(diagram.items.size()) - 1; id > Diagram::root; --id) {
    const Diagram::Item& item = diagram.items[id];
    if (item.kind == Diagram::Kind::Operator && item.node != none && !isConversion(item.graph->nodes[item.node])) {
      const Precision precision = precisionOf(*item.graph, item.graph->nodes[item.node]);
      if (precision != Precision::Own) ++mixes[id].nodes[static_cast<int>(precision)];
    }
    for (int place = 0; place < precisionCount; ++place) mixes[item.parent].nodes[place] += mixes[id].nodes[place];
  }
  return mixes;
}

}  // namespace fusescope
