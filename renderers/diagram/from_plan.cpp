// The DFP view.
#include <algorithm>
#include <map>

#include "model/units.h"
#include "optimizer/plan.h"
#include "renderers/diagram.h"
#include "renderers/diagram/draft.h"
#include "renderers/diagram/labels.h"
#include "renderers/printable.h"

namespace fusescope {
namespace {

constexpr int mostScheduleRows = 8;

QString scheduleRow(std::string_view key, const QString& value) { return printable(key, 28) + u'\t' + value; }

/// "Gather + … + Softmax", where all the operators would be too long.
QString clusterTitle(const Cluster& cluster) {
  QStringList operators = printable(cluster.summary, longestName).split(" + ");
  while (operators.size() > 3 && operators.join(" + ").size() > longestLabel) {
    operators.removeAt(operators.size() - 2);
    operators[operators.size() - 2] = "…";
  }
  return shortened(operators.join(" + "), longestLine);
}

bool isShader(const Cluster& cluster) { return cluster.implementation.starts_with("GLSL"); }

/// Where some clusters are planned for a GPU and some are not, the fewer say so.
QString clusterSubtitle(const Cluster& cluster, std::ptrdiff_t shaders, std::ptrdiff_t clusters) {
  QStringList parts;
  const bool isMostlyShaders = 2 * shaders >= clusters;
  if (cluster.kind != Cluster::Kind::Pending && isShader(cluster) != isMostlyShaders)
    parts << (isShader(cluster) ? "on Vulkan" : "on the CPU");
  if (cluster.repeats > 1) parts << QString::fromStdString(counted(cluster.repeats, "turn"));
  return (parts << shortValueName(printable(cluster.name, longestName))).join(" · ");
}

/// A line that starts with a tab is a heading.
QStringList scheduleLines(const Cluster& cluster) {
  QStringList lines;
  const auto section = [&](const char* heading, const auto& rows, const auto& describe) {
    if (!rows.empty()) lines += u'\t' + QString(heading);
    for (const auto& row : rows | std::views::take(mostScheduleRows)) describe(row);
    if (std::ssize(rows) > mostScheduleRows) lines += QStringLiteral("and %1 more").arg(rows.size() - mostScheduleRows);
  };
  section("Loops", cluster.loops, [&](const Cluster::Loop& loop) {
    const QString extent = QString::fromStdString(formatInteger(loop.extent));
    const bool isTiled = loop.tile > 0 && loop.tile < loop.extent;
    lines += scheduleRow(loop.name, isTiled ? extent + " in tiles of " + QString::number(loop.tile) : extent);
  });
  section("Buffers", cluster.buffers, [&](const Cluster::Buffer& buffer) {
    const QString bytes = QString::fromStdString(formatBytes(static_cast<double>(buffer.bytes)));
    lines += scheduleRow(shortValueName(printable(buffer.name, longestName)).toStdString(),
                         dimensionsOf(buffer.extents) + " · " + bytes);
    if (!buffer.tile.empty()) lines += scheduleRow("    tile", dimensionsOf(buffer.tile));
    if (std::ranges::any_of(buffer.halo, [](std::int64_t halo) { return halo != 0; })) {
      lines +=
          scheduleRow(buffer.slides ? "    halo, kept as it slides" : "    halo", printable(toString(buffer.halo)));
    }
  });
  if (const std::int64_t bytes = cluster.bytesKeptOut(); bytes > 0)
    lines += scheduleRow("Kept out of memory", QString::fromStdString(formatBytes(static_cast<double>(bytes))));
  return lines;
}

/// Each is named by the operator that writes it.
std::vector<Diagram::Region> regionsOf(const Graph& graph, const Cluster& cluster) {
  std::vector<Diagram::Region> regions;
  for (const Cluster::Buffer& buffer : cluster.buffers) {
    if (buffer.region.empty()) continue;
    const auto writer =
        std::ranges::find(cluster.nodes, buffer.origins, [&](NodeId id) { return graph.nodes[id].origins; });
    const QString name = printable(writer == cluster.nodes.end() ? buffer.name : graph.nodes[*writer].op, 18);
    regions.push_back({name, buffer.extents, buffer.regionStart, buffer.region});
  }
  return regions.size() > 1 ? regions : std::vector<Diagram::Region>();
}

class PlanBuilder {
 public:
  explicit PlanBuilder(const Plan& plan)
      : m_plan(plan), m_graph(*plan.model.graph), m_draft(plan.model), m_sources(m_graph.values.size()) {}

  DiagramPtr build(const Modules& modules) && {
    std::vector<ItemId> inputs;
    for (const ValueId input : m_graph.inputs) {
      inputs.push_back(m_draft.addTerminal(Diagram::Kind::Input, m_graph, input));
      m_sources[input].signal = m_draft.addSignal(inputs.back(), m_graph.values[input]);
    }
    std::vector<ItemId> clusters;
    clusters.reserve(m_plan.clusters.size());
    for (int cluster = 0; cluster < std::ssize(m_plan.clusters); ++cluster)
      clusters.push_back(addCluster(cluster, modules));

    std::vector<ItemId> outputs;
    outputs.reserve(m_graph.outputs.size());
    for (int place = 0; place < std::ssize(m_graph.outputs); ++place) outputs.push_back(addOutput(place));
    const std::vector<ItemId> work = m_draft.addBlocks(groupMembers(m_members, modules, "Clusters"), clusters);
    return std::move(m_draft).finish(m_draft.between(inputs, work, outputs));
  }

 private:
  /// Where a value was last given. A node that is lowered to several stages can be in several clusters.
  struct Source {
    int signal = none;
    int cluster = none;
  };

  ItemId addCluster(int index, const Modules& modules) {
    const Cluster& cluster = m_plan.clusters[index];
    std::vector<int> read;  // the clusters that the nodes' own links lead to
    std::vector<ItemId> leaves;
    std::vector<Member> members;
    std::map<NodeId, int> memberOf;
    m_lastSignals.push_back(none);
    for (const NodeId node : cluster.nodes) {
      leaves.push_back(addNode(node, index, read));
      members.push_back(memberFor(m_draft[leaves.back()]));
      for (const ValueId input : m_graph.nodes[node].inputs) {
        const auto producer = input == none ? memberOf.end() : memberOf.find(m_graph.values[input].producer);
        if (producer != memberOf.end()) members.back().producers.push_back(producer->second);
      }
      memberOf[node] = static_cast<int>(members.size()) - 1;
    }
    if (leaves.empty()) {
      leaves.push_back(m_draft.add({.title = printable(cluster.summary), .family = Family::Data}));
      members.emplace_back();
    }
    if (m_lastSignals.back() == none) m_lastSignals.back() = m_draft.addSignal(leaves.back(), resultOf(cluster));
    linkOtherInputs(cluster, leaves.front(), read);

    const ItemId chief = std::ranges::max(leaves, {}, [&](ItemId leaf) {
      return std::pair(m_draft[leaf].cost.macs, m_draft[leaf].family != Family::Data);
    });
    Diagram::Item item{.kind = Diagram::Kind::Cluster,
                       .children = m_draft.addBlocks(groupMembers(members, Modules(), "Nodes"), leaves),
                       .title = clusterTitle(cluster),
                       .subtitle = clusterSubtitle(cluster, m_shaders, std::ssize(m_plan.clusters)),
                       .name = printable(cluster.name, longestName),
                       .family = m_draft[chief].family,
                       .cluster = index,
                       .regions = regionsOf(m_graph, cluster),
                       .origins = cluster.origins};
    item.children.push_back(m_draft.add({.kind = Diagram::Kind::Schedule,
                                         .title = QStringLiteral("Schedule"),
                                         .subtitle = printable(cluster.implementation, longestLine),
                                         .lines = scheduleLines(cluster)}));

    Member& member = m_members.emplace_back(memberFor(item));
    member.size = cluster.weightBytes;
    member.producers = std::move(read);
    const NodeId chiefNode = m_draft[chief].node;
    member.module = chiefNode != none          ? modules.ofNode[chiefNode]
                    : member.producers.empty() ? Modules::top
                                               : m_members[member.producers.back()].module;
    return m_draft.add(std::move(item));
  }

  ItemId addNode(NodeId node, int cluster, std::vector<int>& read) {
    const ItemId item = m_draft.addOperator(m_graph, node);
    std::vector<const Value*> constants;
    for (const ValueId input : m_graph.nodes[node].inputs) {
      if (input == none) continue;
      if (const Source source = asReadBy(cluster, m_sources[input]); source.signal != none) {
        m_draft.link(source.signal, item);
        if (source.cluster != none && source.cluster != cluster) read.push_back(source.cluster);
      } else if (m_graph.values[input].constant()) {
        constants.push_back(&m_graph.values[input]);
      }
    }
    m_draft.setConstants(item, constants);
    for (const ValueId output : m_graph.nodes[node].outputs) {
      if (output == none) continue;
      m_lastSignals.back() = m_draft.addSignal(item, m_graph.values[output]);
      m_sources[output] = {m_lastSignals.back(), cluster};
    }
    return item;
  }

  /// Where the cluster reads a reordered copy of a value and not the value itself, the copy.
  [[nodiscard]] Source asReadBy(int cluster, Source source) const {
    const auto reads = [&](int reader, int writer) {
      return std::ranges::contains(m_plan.clusters[reader].inputs, writer, &Cluster::Input::cluster);
    };
    if (source.signal == none || source.cluster == cluster || reads(cluster, source.cluster)) return source;
    for (const Cluster::Input& input : m_plan.clusters[cluster].inputs) {
      const bool isEarlier = input.cluster != none && input.cluster < cluster;
      if (isEarlier && m_plan.clusters[input.cluster].nodes.empty() && reads(input.cluster, source.cluster)) {
        return {m_lastSignals[input.cluster], input.cluster};
      }
    }
    return source;
  }

  /// What the Plan says the cluster reads, beyond what its nodes show: a reordered copy, or an earlier stage.
  void linkOtherInputs(const Cluster& cluster, ItemId first, std::vector<int>& read) {
    for (const Cluster::Input& input : cluster.inputs) {
      if (input.cluster == none && input.graphInput != none && cluster.nodes.empty()) {
        m_draft.link(m_sources[m_graph.inputs[input.graphInput]].signal, first);
      } else if (input.cluster != none && input.cluster < std::ssize(m_members) &&
                 !std::ranges::contains(read, input.cluster)) {
        m_draft.link(m_lastSignals[input.cluster], first);
        read.push_back(input.cluster);
      }
    }
  }

  ItemId addOutput(int place) {
    const ValueId value = m_graph.outputs[place];
    const ItemId item = m_draft.addTerminal(Diagram::Kind::Output, m_graph, value);
    const auto writes = [&](int cluster) {
      return std::ranges::contains(m_plan.clusters[cluster].graphOutputs, place);
    };
    const Source source = m_sources[value];
    int signal = source.signal;
    if (source.cluster == none || !writes(source.cluster)) {
      for (int cluster = 0; cluster < std::ssize(m_plan.clusters); ++cluster) {
        if (writes(cluster)) signal = m_lastSignals[cluster];
      }
    }
    if (signal == none) signal = nearestSignal(value);
    if (signal != none) m_draft.link(signal, item);
    return item;
  }

  /// No cluster computes shape arithmetic, so that hangs on the tensor whose shape it starts from.
  [[nodiscard]] int nearestSignal(ValueId value) const {
    while (value != none && m_sources[value].signal == none) {
      const NodeId producer = m_graph.values[value].producer;
      const ValueId earlier = producer == none ? none : m_graph.nodes[producer].input(0);
      value = earlier != none && m_graph.values[earlier].producer < producer ? earlier : none;
    }
    return value == none ? none : m_sources[value].signal;
  }

  static Value resultOf(const Cluster& cluster) {
    if (cluster.buffers.empty()) return {};
    const Cluster::Buffer& buffer = cluster.buffers.back();
    return {.name = buffer.name, .type = {buffer.type, Shape(buffer.extents.begin(), buffer.extents.end())}};
  }

  const Plan& m_plan;
  std::ptrdiff_t m_shaders = std::ranges::count_if(m_plan.clusters, isShader);
  const Graph& m_graph;
  DiagramDraft m_draft;
  std::vector<Source> m_sources;   ///< by value
  std::vector<int> m_lastSignals;  ///< by cluster
  std::vector<Member> m_members;   ///< likewise
};

}  // namespace

DiagramPtr diagramOf(const Plan& plan, const Model& original) {
  return PlanBuilder(plan).build(modulesOf(*plan.model.graph, *original.graph));
}

}  // namespace fusescope
