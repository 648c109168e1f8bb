#pragma once

#include <QString>
#include <QStringList>
#include <array>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "model/cost.h"
#include "model/graph.h"
#include "renderers/theme.h"

namespace fusescope {

struct Plan;

/// A place in Diagram::items.
using ItemId = int;

/// What a view shows, without positions or colours: a tree of blocks whose leaves are linked by tensors.
/// Immutable and shared. It can be built on any thread, and needs no application object.
struct Diagram {
  enum class Kind : std::uint8_t {
    Operator,
    Input,     ///< of the graph or of a body
    Output,    ///< likewise
    Missing,   ///< a value that is read but that nothing gives
    Schedule,  ///< a cluster's loops, tiles and buffers
    Block,     ///< a module, a repeat, a stretch of a long graph, or a node with bodies
    Body,      ///< of If, Loop, Scan or a local function
    Cluster,
  };

  /// The part of a tensor that one tile of its cluster's result needs.
  struct Region {
    QString name;  ///< of the operator that writes it
    Extents extents;
    Extents start;
    Extents size;
  };

  /// Items are in depth-first order, so an item's descendants are those from the next up to `end`.
  /// All text is one line of printable, plain text.
  struct Item {
    Kind kind = Kind::Operator;
    ItemId parent = none;
    ItemId end = 0;
    std::vector<ItemId> children;  ///< producers first

    QString title;      ///< "Conv", "layer1", "Conv + Add + Relu"
    QString subtitle;   ///< "conv1", "Bottleneck · 12 nodes"
    QStringList lines;  ///< constants, counts, or loops and buffers
    QString name;       ///< in full: of the node, value, module or cluster
    int repeats = 1;    ///< the 12 of "×12"
    Family family = Family::Other;
    QString problem;  ///< what is wrong here, if anything

    /// Of an Operator, a Block with bodies, an Input or an Output: what it stands for. The Diagram keeps it alive.
    const Graph* graph = nullptr;
    NodeId node = none;
    ValueId value = none;
    int cluster = none;           ///< in Plan::clusters, for a Cluster and all that is in it
    std::vector<Region> regions;  ///< of a Cluster that has tiles: its layers in order, and so the result last

    std::vector<NodePath> origins;  ///< its own, with the Constant nodes drawn inside it; see originsOf
    Cost cost;                      ///< summed over its descendants
    int nodeCount = 0;              ///< likewise
    std::array<int, familyCount> nodesByFamily{};

    int row = 0;  ///< among its siblings, from the top

    [[nodiscard]] bool isFoldable() const { return !children.empty(); }
  };

  /// A value that travels between leaves.
  struct Signal {
    ItemId producer = none;
    QString name;
    QString shape;  ///< "[batch, 12, sequence, 32]"; empty if even the rank is unknown
    ElementType type = ElementType::Unknown;
  };

  struct Link {
    int signal = none;
    ItemId consumer = none;
    bool isStub = false;      ///< goes too far, or with too many others, for a line: drawn as a label at each end
    bool isBackward = false;  ///< closes a cycle
  };

  static constexpr ItemId root = 0;

  std::vector<Item> items;
  std::vector<Signal> tensors;
  std::vector<Link> links;  ///< sorted by consumer
  GraphPtr graph;
  std::vector<std::pair<NodePath, ItemId>> byOrigin;  ///< every item's own origins, sorted

  [[nodiscard]] bool contains(ItemId ancestor, ItemId item) const {
    return item >= ancestor && item < items[ancestor].end;
  }
  /// The links that end at the item or inside it.
  [[nodiscard]] std::span<const Link> linksInto(ItemId item) const;
  /// The leaves outside the item that it reads from, or that read from it; sorted.
  [[nodiscard]] std::vector<ItemId> producersOf(ItemId item) const;
  [[nodiscard]] std::vector<ItemId> consumersOf(ItemId item) const;

  /// The original nodes in these items and their descendants, sorted. A cast that was added for a node elsewhere does
  /// not bring that node in, unless there is no other.
  [[nodiscard]] std::vector<NodePath> originsOf(std::span<const ItemId> chosen) const;
  /// The items that have one of these original nodes among their own origins, sorted.
  [[nodiscard]] std::vector<ItemId> itemsOf(std::span<const NodePath> nodes) const;
  /// The Cluster item, or `none`.
  [[nodiscard]] ItemId itemOfCluster(int cluster) const;
};
using DiagramPtr = std::shared_ptr<const Diagram>;

/// The Original view.
DiagramPtr diagramOf(const Model& model);
/// The Optimized view. Its nodes go in the blocks of the original nodes that they came from.
DiagramPtr diagramOf(const Model& optimized, const Model& original);
/// The DFP view.
DiagramPtr diagramOf(const Plan& plan, const Model& original);

enum class Direction : std::uint8_t { Producers, Consumers };

/// The leaves of these items, and all that they depend on or all that depends on them; sorted.
std::vector<ItemId> trace(const Diagram& diagram, std::span<const ItemId> from, Direction direction);

}  // namespace fusescope
