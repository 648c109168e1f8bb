#include <algorithm>

#include "app/cli/console.h"
#include "app/cli/loading.h"
#include "model/analysis/problems.h"
#include "model/cost.h"
#include "model/node_parts.h"
#include "model/units.h"
#include "optimizer/sparsity/sparse_weights.h"
#include "profiler/runs/run_json.h"
#include "renderers/diagram.h"

namespace fusescope::cli {
namespace {

constexpr std::size_t inspectedRows = 20;

/// The nodes of one operator, or of one block.
struct CostShare {
  std::string name;
  std::int64_t nodes = 0;
  Cost cost;
};

std::vector<CostShare> sharesByOperator(const Model& model) {
  std::map<std::string, CostShare> byName;
  for (const Node& node : model.graph->nodes) {
    const std::string name = qualifiedOpOf(node);
    CostShare& share = byName.try_emplace(name, name).first->second;
    ++share.nodes;
    share.cost += costOf(*model.graph, node, model.opset());
  }
  std::vector<CostShare> shares;
  shares.reserve(byName.size());
  for (const auto& [name, share] : byName) shares.push_back(share);
  std::ranges::stable_sort(shares, std::greater(), [](const CostShare& share) {
    return std::tuple(share.cost.macs, share.cost.parameters, share.nodes);
  });
  return shares;
}

/// The outermost blocks that the window shows, in the graph's order.
std::vector<CostShare> sharesByBlock(const Model& model) {
  const DiagramPtr diagram = diagramOf(model);
  std::vector<CostShare> shares;
  for (const ItemId id : diagram->items[Diagram::root].children) {
    const Diagram::Item& item = diagram->items[id];
    if (item.isFoldable()) shares.push_back({item.title.toStdString(), item.nodeCount, item.cost});
  }
  return shares;
}

Json reportShares(std::string_view title, const std::vector<CostShare>& shares, const Cost& total, std::size_t limit) {
  const auto amount = [](std::int64_t count) { return count == 0 ? "" : formatCount(static_cast<double>(count)); };
  const auto part = [](std::int64_t count, std::int64_t whole) {
    return count == 0 || whole == 0 ? "" : formatPercent(static_cast<double>(count) / static_cast<double>(whole));
  };
  Table table{title, ">Nodes", ">MACs", ">", ">Parameters", ">"};
  Json entries = Json::array();
  for (const auto& [name, nodes, cost] : shares) {
    entries.push_back({{"name", name}, {"nodes", nodes}, {"macs", cost.macs}, {"parameters", cost.parameters}});
    if (entries.size() > limit) continue;
    table.add({elided(name, 48), formatInteger(nodes), amount(cost.macs), part(cost.macs, total.macs),
               amount(cost.parameters), part(cost.parameters, total.parameters)});
  }
  if (shares.size() > limit) table.add({formatted("{} more", shares.size() - limit)});
  if (!shares.empty()) {
    printLine();
    table.print();
  }
  return entries;
}

Json reportValues(std::string_view title, const Graph& graph, const std::vector<ValueId>& ids) {
  Table table{title, "Type"};
  Json entries = Json::array();
  for (const ValueId id : ids) {
    const Value& value = graph.values[id];
    Json shape = value.type.shape ? Json::array() : Json();
    for (const Dim& dim : value.type.shape.value_or(Shape{})) {
      shape.push_back(dim.number() ? Json(dim.number().value_or(0)) : Json(dim.toString()));
    }
    entries.push_back({{"name", value.name}, {"type", nameOf(value.type.element)}, {"shape", shape}});
    table.add({elided(value.name, 48), value.type.toString()});
  }
  printLine();
  table.print();
  return entries;
}

Json reportFacts(const std::filesystem::path& file, const Model& model, const Cost& cost) {
  const Graph& graph = *model.graph;
  const bool isOpen = std::ranges::any_of(graph.inputs, [&](ValueId id) { return !graph.values[id].type.extents(); });
  const auto opset = [](const auto& each) {
    return formatted("{} {}", each.first.empty() ? "ai.onnx" : each.first, each.second);
  };
  Table table{"", ""};
  table.add({"Nodes", formatInteger(std::ssize(graph.nodes))});
  table.add({"MACs", formatCount(static_cast<double>(cost.macs)) + (isOpen ? ", with each open dimension as 1" : "")});
  table.add({"Parameters", formatted("{} in {}", formatCount(static_cast<double>(cost.parameters)),
                                     formatBytes(static_cast<double>(cost.weightBytes)))});
  table.add({"Opsets", formatted("{} (IR version {})", joined(model.opsets, ", ", opset), model.irVersion)});
  if (!model.producer.empty()) table.add({"Producer", elided(model.producer + " " + model.producerVersion, 80)});
  Json metadata = Json::object();
  for (const auto& [key, value] : model.metadata) {
    table.add({elided(key, 24), elided(value, 80)});
    metadata[key] = value;
  }
  printHeading(file.string());
  table.print();
  return {
      {"model", file.string()},        {"nodes", graph.nodes.size()},      {"macs", cost.macs},
      {"parameters", cost.parameters}, {"weight_bytes", cost.weightBytes}, {"opsets", model.opsets},
      {"ir_version", model.irVersion}, {"producer", model.producer},       {"producer_version", model.producerVersion},
      {"metadata", metadata}};
}

Json reportProblems(const Model& model, std::size_t limit) {
  static constexpr auto severities = std::to_array<const char*>({"warning", "unsupported", "invalid"});
  const std::vector<Problem> problems = findProblems(model);
  Table table{"", ""};
  Json entries = Json::array();
  for (const Problem& problem : problems) {
    const char* severity = severities.at(std::to_underlying(problem.severity));
    entries.push_back({{"severity", severity},
                       {"message", problem.message},
                       {"node_path", problem.node ? Json(problem.node->toString()) : Json()}});
    if (entries.size() <= limit) table.add({severity, elided(problem.message, 400)});
  }
  if (problems.size() > limit) table.add({"", formatted("and {} more", problems.size() - limit)});
  printHeading(problems.empty() ? "No problems" : counted(std::ssize(problems), "problem"));
  table.print();
  return entries;
}

Json reportNodes(const Model& model) {
  const Graph& graph = *model.graph;
  Table table{">Index", "Operator", "Name", "Result", ">MACs"};
  Json entries = Json::array();
  for (const Node& node : graph.nodes) {
    const std::int64_t macs = costOf(graph, node, model.opset()).macs;
    const std::string path = node.origins.at(0).toString();
    const std::string result =
        joined(node.outputs, ", ", [&](ValueId id) { return id == none ? "-" : graph.values[id].type.toString(); });
    entries.push_back({{"node_path", path}, {"op", node.op}, {"name", node.name}, {"macs", macs}});
    table.add({path, elided(node.op, 32), elided(node.name, 80), elided(result, 60),
               macs == 0 ? "" : formatCount(static_cast<double>(macs))});
  }
  printLine();
  table.print();
  return entries;
}

Json reportSparseWeights(const Model& model, std::size_t limit) {
  const std::vector<SparseWeight> weights = findSparseWeights(model);
  Table table{"Weight", "Read by", ">Dense", ">Packed"};
  Json entries = Json::array();
  for (const SparseWeight& weight : weights) {
    entries.push_back({{"name", weight.name},
                       {"node_paths", fusescope::jsonOf(weight.nodes)},
                       {"dense_bytes", weight.denseBytes},
                       {"packed_bytes", weight.packedBytes}});
    if (entries.size() > limit) continue;
    table.add({elided(weight.name, 48), elided(model.graph->nodes[weight.readers[0]].label(), 48),
               formatBytes(static_cast<double>(weight.denseBytes)),
               formatBytes(static_cast<double>(weight.packedBytes))});
  }
  if (weights.size() > limit) table.add({formatted("{} more", weights.size() - limit)});
  printHeading(formatted("{} with two zeros in every four", counted(std::ssize(weights), "weight")));
  if (!weights.empty()) table.print();
  return entries;
}

Json inspectModel(const Arguments& arguments) {
  const Loaded loaded = load(arguments);
  const Model model = loaded.withGivenShapes(loaded.edited);
  const Cost cost = costOf(model);
  const std::size_t limit = arguments.has("--all") ? std::numeric_limits<std::size_t>::max() : inspectedRows;
  Json result = reportFacts(loaded.file, model, cost);
  result["inputs"] = reportValues("Input", *model.graph, model.graph->inputs);
  result["outputs"] = reportValues("Output", *model.graph, model.graph->outputs);
  result["operators"] = reportShares("Operator", sharesByOperator(model), cost, limit);
  result["blocks"] = reportShares("Block", sharesByBlock(model), cost, limit);
  if (arguments.has("--all")) result["node_list"] = reportNodes(model);
  if (loaded.recipe.precisions.sparsity) result["sparse_weights"] = reportSparseWeights(model, limit);
  result["problems"] = reportProblems(model, limit);
  return result;
}

}  // namespace

Command inspectCommand() {
  return {"inspect",
          "Describes a model, its costs and its problems, without running it.",
          {modelFlag, {"--all", "", "Lists every node, and cuts no list short."}},
          inspectModel};
}

}  // namespace fusescope::cli
