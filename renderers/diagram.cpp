#include "renderers/diagram.h"

#include <algorithm>
#include <ranges>
#include <set>

#include "model/distinct.h"
#include "optimizer/precision/casts.h"

namespace fusescope {
namespace {

template <class T>
std::vector<T> sortedOnce(std::vector<T> values) {
  sortWithoutRepeats(values);
  return values;
}

bool isAddedConversion(const Diagram::Item& item) {
  if (!item.graph || item.node == none) return false;
  const Node& node = item.graph->nodes[item.node];
  return !node.role.empty() && isConversion(node);
}

}  // namespace

std::span<const Diagram::Link> Diagram::linksInto(ItemId item) const {
  return {std::ranges::lower_bound(links, item, {}, &Link::consumer),
          std::ranges::lower_bound(links, items[item].end, {}, &Link::consumer)};
}

std::vector<ItemId> Diagram::producersOf(ItemId item) const {
  std::vector<ItemId> found;
  for (const Link& link : linksInto(item)) {
    if (!contains(item, tensors[link.signal].producer)) found.push_back(tensors[link.signal].producer);
  }
  return sortedOnce(std::move(found));
}

std::vector<ItemId> Diagram::consumersOf(ItemId item) const {
  std::vector<ItemId> found;
  for (const Link& link : links) {
    if (contains(item, tensors[link.signal].producer) && !contains(item, link.consumer)) found.push_back(link.consumer);
  }
  return sortedOnce(std::move(found));
}

std::vector<NodePath> Diagram::originsOf(std::span<const ItemId> chosen) const {
  std::vector<NodePath> found;
  std::set<NodePath> served;  // by a conversion that is chosen without the node itself
  for (const ItemId top : chosen) {
    for (ItemId item = top; item < items[top].end; ++item) {
      found.append_range(items[item].origins);
      if (isAddedConversion(items[item])) served.insert_range(items[item].origins);
    }
  }
  sortWithoutRepeats(found);
  const auto isChosen = [&](ItemId item) {
    return std::ranges::any_of(chosen, [&](ItemId top) { return contains(top, item); });
  };
  std::erase_if(served, [&](const NodePath& node) {
    std::vector<ItemId> doers = itemsOf({&node, 1});
    std::erase_if(doers, [&](ItemId item) { return items[item].node == none || isAddedConversion(items[item]); });
    return doers.empty() || std::ranges::any_of(doers, isChosen);
  });
  if (served.size() < found.size()) std::erase_if(found, [&](const NodePath& node) { return served.contains(node); });
  return found;
}

std::vector<ItemId> Diagram::itemsOf(std::span<const NodePath> nodes) const {
  std::vector<ItemId> found;
  for (const NodePath& node : nodes) {
    found.append_range(std::ranges::equal_range(byOrigin, node, {}, &std::pair<NodePath, ItemId>::first) |
                       std::views::values);
  }
  return sortedOnce(std::move(found));
}

ItemId Diagram::itemOfCluster(int cluster) const {
  const auto found = std::ranges::find(items, cluster, &Item::cluster);
  return cluster == none || found == items.end() ? none : static_cast<ItemId>(found - items.begin());
}

std::vector<ItemId> trace(const Diagram& diagram, std::span<const ItemId> from, Direction direction) {
  std::vector<std::vector<ItemId>> next(diagram.items.size());
  for (const Diagram::Link& link : diagram.links) {
    const ItemId producer = diagram.tensors[link.signal].producer;
    if (direction == Direction::Consumers) {
      next[producer].push_back(link.consumer);
    } else {
      next[link.consumer].push_back(producer);
    }
  }
  std::vector<bool> isReached(diagram.items.size());
  std::vector<ItemId> reached;
  const auto reach = [&](ItemId item) {
    if (!isReached[item] && !diagram.items[item].isFoldable()) reached.push_back(item);
    isReached[item] = true;
  };
  for (const ItemId top : from) {
    for (ItemId item = top; item < diagram.items[top].end; ++item) reach(item);
  }
  for (std::size_t done = 0; done < reached.size();) std::ranges::for_each(next[reached[done++]], reach);
  return sortedOnce(std::move(reached));
}

}  // namespace fusescope
