#include "ui/document/selection.h"

#include <algorithm>

#include "ui/widgets/strings.h"

namespace fusescope::ui {
namespace {

/// Without the Constant nodes that are drawn inside it.
std::vector<NodePath> originsOfLeaf(const Diagram::Item& item) {
  return item.node == none ? std::vector<NodePath>() : item.graph->nodes[item.node].origins;
}

}  // namespace

Edge Edge::of(const DiagramPtr& diagram, int signal, ItemId target) {
  const Diagram::Signal& tensor = diagram->tensors[signal];
  const Diagram::Item& producer = diagram->items[tensor.producer];
  Edge edge{.tensor = tensor.name,
            .type = shown(nameOf(tensor.type)) + tensor.shape,
            .from = originsOfLeaf(producer),
            .diagram = diagram,
            .fromCluster = producer.cluster};
  for (const Diagram::Link& link : diagram->linksInto(target == none ? Diagram::root : target)) {
    if (link.signal != signal) continue;
    const Diagram::Item& consumer = diagram->items[link.consumer];
    edge.to.append_range(originsOfLeaf(consumer));
    if (consumer.cluster != none && !std::ranges::contains(edge.toClusters, consumer.cluster))
      edge.toClusters.push_back(consumer.cluster);
  }
  std::ranges::sort(edge.to);
  return edge;
}

}  // namespace fusescope::ui
