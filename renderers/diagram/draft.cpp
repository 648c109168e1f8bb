#include "renderers/diagram/draft.h"

#include <algorithm>
#include <ranges>

#include "model/units.h"
#include "optimizer/precision/casts.h"
#include "renderers/diagram/hops.h"
#include "renderers/diagram/labels.h"
#include "renderers/printable.h"

namespace fusescope {
namespace {

using Kind = Diagram::Kind;

constexpr std::size_t mostLooseTerminals = 10;

std::string shapeOf(const Value& value) {
  if (!value.type.shape) return {};
  return value.type.shape->empty() ? "scalar" : toString(*value.type.shape);
}

/// Sums each block's descendants, and says what they come to.
void summarizeBlocks(Diagram& diagram) {
  for (Diagram::Item& item : diagram.items | std::views::reverse) {
    if (item.kind == Kind::Block || item.kind == Kind::Body) {
      if (item.nodeCount > 0) {
        const QString nodes = QString::fromStdString(counted(item.nodeCount, "node"));
        item.subtitle = item.subtitle.isEmpty() ? nodes : item.subtitle + " · " + nodes;
      }
    }
    if (item.isFoldable()) {
      if (const QString counts = countsLine(item.cost.macs, item.cost.parameters); !counts.isEmpty())
        item.lines += counts;
    }
    if (item.kind == Kind::Operator) item.nodesByFamily[static_cast<int>(item.family)] = item.nodeCount;
    if (item.parent == none) continue;
    for (auto [sum, count] : std::views::zip(diagram.items[item.parent].nodesByFamily, item.nodesByFamily))
      sum += count;
    diagram.items[item.parent].cost += item.cost;
    diagram.items[item.parent].nodeCount += item.nodeCount;
  }
}

void markProblems(Diagram& diagram, const Model& model) {
  for (const Problem& problem : model.problems) {
    if (!problem.node || problem.severity == Problem::Severity::Warning) continue;
    for (const ItemId id : diagram.itemsOf({&*problem.node, 1})) {
      Diagram::Item& item = diagram.items[id];
      if (item.problem.isEmpty()) item.problem = printable(problem.message, longestName);
    }
  }
  for (const Diagram::Link& link : diagram.links) {
    QString& problem = diagram.items[link.consumer].problem;
    if (link.isBackward && problem.isEmpty()) problem = "'" + diagram.tensors[link.signal].name + "' closes a cycle";
  }
}

}  // namespace

Member memberFor(const Diagram::Item& item) { return {.kind = qHash(item.title, 1), .size = item.cost.parameters}; }

DiagramDraft::DiagramDraft(const Model& model) : m_model(model) {
  m_items.reserve(model.graph->nodes.size() * 3 / 2);
  m_signals.reserve(model.graph->values.size());
  m_items.push_back({.kind = Kind::Block});
}

QString DiagramDraft::shared(const std::string& text, int longest) {
  if (std::ssize(text) > std::min(longest, longestLabel)) return printable(text, longest);
  const auto [place, isNew] = m_texts.try_emplace(text);
  if (isNew) place->second = printable(text, longest);
  return place->second;
}

ItemId DiagramDraft::add(Diagram::Item item) {
  m_items.push_back(std::move(item));
  return static_cast<ItemId>(m_items.size()) - 1;
}

ItemId DiagramDraft::addOperator(const Graph& graph, NodeId node) {
  const Node& source = graph.nodes[node];
  const Cost cost = source.bodies().empty() ? costOf(graph, source, m_model.opset()) : Cost();
  QStringList lines;
  if (isCastOfActivations(graph, source)) {
    const auto& type = graph.values[source.outputs[0]].type;
    lines << "to " + printable(nameOf(type.element));
    if (type.extents()) lines.back() += u'\t' + printable(formatBytes(static_cast<double>(cost.outputBytes)));
  }
  return add({.kind = Kind::Operator,
              .title = source.op.empty() ? QStringLiteral("(no operator)") : shared(source.op, longestLabel),
              .lines = lines,
              .name = printable(source.name, longestName),
              .family = familyOf(source.op),
              .graph = &graph,
              .node = node,
              .origins = source.origins,
              .cost = cost,
              .nodeCount = 1});
}

ItemId DiagramDraft::addTerminal(Kind kind, const Graph& graph, ValueId value) {
  const Value& source = graph.values[value];
  const QString name = printable(source.name, longestName);
  return add({.kind = kind,
              .title = name.isEmpty() ? QStringLiteral("(no name)") : shortened(name, longestLabel),
              .subtitle = kind == Kind::Missing                         ? QStringLiteral("missing")
                          : source.type.element == ElementType::Unknown ? QString()
                                                                        : printable(nameOf(source.type.element)),
              .name = name,
              .problem = kind == Kind::Missing ? "Nothing gives '" + name + "'" : QString(),
              .graph = &graph,
              .value = value});
}

void DiagramDraft::setConstants(ItemId item, std::span<const Value* const> constants) {
  if (!constants.empty()) {
    QStringList& lines = m_constantLines[{constants.begin(), constants.end()}];
    if (lines.isEmpty()) lines = constantLines(constants);
    m_items[item].lines = m_items[item].lines.isEmpty() ? lines : m_items[item].lines + lines;
  }
  Cost& cost = m_items[item].cost;
  cost.parameters = cost.weightBytes = 0;
  for (const Value* value : constants) {
    // Some exporters keep their weights in Constant nodes.
    const Tensor* tensor = value->constant();
    const bool isWeight = value->weight || (tensor && isFloat(tensor->type()) && tensor->size() > 1);
    if (!isWeight) continue;
    cost.parameters += tensor->size();
    cost.weightBytes += tensor->byteSize();
    m_weightUses.push_back({tensor, item});
  }
}

int DiagramDraft::addSignal(ItemId producer, const Value& value) {
  m_signals.push_back(
      {producer, printable(value.name, longestName), shared(shapeOf(value), longestLine), value.type.element});
  return static_cast<int>(m_signals.size()) - 1;
}

ItemId DiagramDraft::addPart(const Hierarchy& hierarchy, int part, std::span<const ItemId> itemOfMember) {
  const Hierarchy::Part& source = hierarchy.parts[part];
  if (source.member != none) {
    const ItemId item = itemOfMember[source.member];
    const QString module = shared(source.title, 24);
    if (!module.isEmpty() && module.compare(m_items[item].title, Qt::CaseInsensitive) != 0)
      m_items[item].subtitle = module;
    return item;
  }
  Diagram::Item block{.kind = Kind::Block,
                      .title = printable(source.title),
                      .subtitle = printable(source.type),
                      .name = printable(source.name, longestName),
                      .repeats = source.repeats};
  for (const int child : source.children) block.children.push_back(addPart(hierarchy, child, itemOfMember));
  return add(std::move(block));
}

std::vector<ItemId> DiagramDraft::addBlocks(const Hierarchy& hierarchy, std::span<const ItemId> itemOfMember) {
  std::vector<ItemId> top;
  top.reserve(hierarchy.top.size());
  for (const int part : hierarchy.top) top.push_back(addPart(hierarchy, part, itemOfMember));
  return top;
}

std::vector<ItemId> DiagramDraft::gathered(std::vector<ItemId> terminals, std::string_view noun) {
  if (terminals.size() <= mostLooseTerminals) return terminals;
  const std::vector<Member> members(terminals.size());
  return {add({.kind = Kind::Block,
               .children = addBlocks(groupMembers(members, Modules(), noun), terminals),
               .title = printable(noun),
               .subtitle = QString::fromStdString(counted(std::ssize(terminals), "tensor"))})};
}

std::vector<ItemId> DiagramDraft::between(std::vector<ItemId> inputs, std::span<const ItemId> work,
                                          std::vector<ItemId> outputs) {
  std::vector<ItemId> all = gathered(std::move(inputs), "Inputs");
  all.append_range(work);
  all.append_range(gathered(std::move(outputs), "Outputs"));
  return all;
}

ItemId DiagramDraft::place(Diagram& diagram, ItemId drafted, ItemId parent, std::vector<ItemId>& placed) {
  const auto id = placed[drafted] = static_cast<ItemId>(diagram.items.size());
  Diagram::Item& item = diagram.items.emplace_back(std::move(m_items[drafted]));  // finish() has reserved room
  item.parent = parent;
  if (parent != none && item.cluster == none) item.cluster = diagram.items[parent].cluster;
  for (const NodePath& origin : item.origins) diagram.byOrigin.emplace_back(origin, id);
  for (ItemId& child : item.children) child = place(diagram, child, id, placed);
  item.end = static_cast<ItemId>(diagram.items.size());
  return id;
}

/// A weight counts once in each block: a further use is taken off again where it meets the one before.
void DiagramDraft::countWeights(Diagram& diagram, std::span<const ItemId> placed) {
  for (WeightUse& use : m_weightUses) use.item = placed[use.item];
  std::ranges::sort(m_weightUses, {}, [](const WeightUse& use) { return std::pair(use.weight, use.item); });
  for (const auto& [before, use] : m_weightUses | std::views::pairwise) {
    if (before.weight != use.weight) continue;
    ItemId block = use.item;
    while (!diagram.contains(block, before.item)) block = diagram.items[block].parent;
    diagram.items[block].cost.parameters -= use.weight->size();
    diagram.items[block].cost.weightBytes -= use.weight->byteSize();
  }
}

DiagramPtr DiagramDraft::finish(std::vector<ItemId> top) && {
  auto diagram = std::make_shared<Diagram>();
  diagram->graph = m_model.graph;
  diagram->items.reserve(m_items.size());
  m_items.front().children = std::move(top);
  m_items.front().title = QStringLiteral("Model");
  std::vector<ItemId> placed(m_items.size(), none);
  place(*diagram, 0, none, placed);
  std::ranges::sort(diagram->byOrigin);

  for (Diagram::Signal& signal : m_signals) signal.producer = placed[signal.producer];
  for (Diagram::Link& link : m_links) {
    link.consumer = placed[link.consumer];
    link.isStub = link.isBackward = m_signals[link.signal].producer >= link.consumer;
  }
  const auto ends = [](const Diagram::Link& link) { return std::pair(link.consumer, link.signal); };
  std::ranges::sort(m_links, {}, ends);
  m_links.erase(std::ranges::unique(m_links, {}, ends).begin(), m_links.end());
  diagram->tensors = std::move(m_signals);
  diagram->links = std::move(m_links);

  countWeights(*diagram, placed);
  summarizeBlocks(*diagram);
  markProblems(*diagram, m_model);
  chooseRowsAndStubs(*diagram);
  return diagram;
}

}  // namespace fusescope
