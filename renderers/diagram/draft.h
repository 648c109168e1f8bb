#pragma once

#include <map>
#include <span>
#include <unordered_map>
#include <vector>

#include "model/hierarchy/hierarchy.h"
#include "renderers/diagram.h"

namespace fusescope {

/// A Diagram that is being built. Items come in any order, and get their final ids from finish().
class DiagramDraft {
 public:
  explicit DiagramDraft(const Model& model);

  /// The reference lasts until the next item is added.
  Diagram::Item& operator[](ItemId item) { return m_items[item]; }

  ItemId add(Diagram::Item item);
  ItemId addOperator(const Graph& graph, NodeId node);
  /// An Input, an Output or a Missing value.
  ItemId addTerminal(Diagram::Kind kind, const Graph& graph, ValueId value);
  /// Draws the constants inside the item, and counts their parameters.
  void setConstants(ItemId item, std::span<const Value* const> constants);

  int addSignal(ItemId producer, const Value& value);
  void link(int signal, ItemId consumer) { m_links.push_back({.signal = signal, .consumer = consumer}); }

  /// Adds the hierarchy's blocks around its members' items, and returns what is at the top.
  std::vector<ItemId> addBlocks(const Hierarchy& hierarchy, std::span<const ItemId> itemOfMember);
  /// The inputs, the work and the outputs in a row. A crowd of inputs or outputs goes in a block.
  std::vector<ItemId> between(std::vector<ItemId> inputs, std::span<const ItemId> work, std::vector<ItemId> outputs);

  DiagramPtr finish(std::vector<ItemId> top) &&;

 private:
  struct WeightUse {
    const Tensor* weight = nullptr;
    ItemId item = none;
  };

  /// As printable, but one string is shared by all who ask for the same text.
  QString shared(const std::string& text, int longest);
  ItemId addPart(const Hierarchy& hierarchy, int part, std::span<const ItemId> itemOfMember);
  std::vector<ItemId> gathered(std::vector<ItemId> terminals, std::string_view noun);
  ItemId place(Diagram& diagram, ItemId drafted, ItemId parent, std::vector<ItemId>& placed);
  void countWeights(Diagram& diagram, std::span<const ItemId> placed);

  const Model& m_model;
  std::vector<Diagram::Item> m_items;
  std::vector<Diagram::Signal> m_signals;
  std::vector<Diagram::Link> m_links;
  std::vector<WeightUse> m_weightUses;
  std::unordered_map<std::string, QString> m_texts;
  std::map<std::vector<const Value*>, QStringList> m_constantLines;
};

/// For Member::kind and Member::size.
Member memberFor(const Diagram::Item& item);

}  // namespace fusescope
