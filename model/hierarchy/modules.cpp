#include "model/hierarchy/modules.h"

#include <algorithm>
#include <memory_resource>
#include <ranges>
#include <unordered_map>

#include "model/gradients/roles.h"

namespace fusescope {
namespace {

/// One step from a module to one inside it, as a node states it.
struct ScopeStep {
  std::string_view name;
  std::string_view type;
  bool isQualified = false;  ///< "encoder.layer.0" and not "layer.0"
};

std::vector<std::string_view> partsOf(std::string_view text, char separator) {
  std::vector<std::string_view> parts;
  parts.reserve(text.empty() ? 0 : std::ranges::count(text, separator) + 1);
  for (const auto part : std::views::split(text, separator)) parts.emplace_back(part);
  return parts;
}

bool isIndex(std::string_view text) { return text.find_first_not_of("0123456789") == std::string_view::npos; }

/// "encoder.layer.0.dense" gives "encoder", "layer.0" and "dense": an index stays with its list.
std::vector<std::string_view> dottedParts(std::string_view name) {
  std::vector<std::string_view> parts;
  for (const std::string_view part : partsOf(name, '.')) {
    if (!parts.empty() && isIndex(part)) {
      parts.back() = name.substr(parts.back().begin() - name.begin(), parts.back().size() + 1 + part.size());
    } else {
      parts.push_back(part);
    }
  }
  return parts;
}

std::string_view metadataOf(const Node& node, std::string_view key) {
  const auto found = std::ranges::find(node.metadata, key, &Metadata::value_type::first);
  return found == node.metadata.end() ? std::string_view() : found->second;
}

/// The strings of a Python list: "['', 'blocks', 'blocks.3']".
std::vector<std::string_view> quotedIn(std::string_view list) {
  const auto parts = partsOf(list, '\'');
  std::vector<std::string_view> quoted;
  for (std::size_t i = 1; i < parts.size(); i += 2) quoted.push_back(parts[i]);
  return quoted;
}

/// Each step down to the node itself, which is the last.
std::vector<ScopeStep> stepsOf(const Node& node) {
  std::vector<ScopeStep> steps;
  // "VisionTransformer/blocks: torch.nn.Sequential/blocks.3: timm.Block/add_8: aten.add.Tensor"
  for (const std::string_view part : partsOf(metadataOf(node, "namespace"), '/')) {
    const std::size_t colon = part.find(": ");
    if (colon == std::string_view::npos) {
      steps.push_back({.name = steps.empty() ? std::string_view() : part});  // the first is the model's own class
    } else {
      steps.push_back({.name = part.substr(0, colon), .type = part.substr(colon + 2), .isQualified = true});
    }
  }
  if (!steps.empty()) return steps;

  const auto types = quotedIn(metadataOf(node, "pkg.torch.onnx.class_hierarchy"));
  for (const std::string_view name : quotedIn(metadataOf(node, "pkg.torch.onnx.name_scopes"))) {
    steps.push_back({name, steps.size() < types.size() ? types[steps.size()] : std::string_view(), true});
  }
  if (!steps.empty()) return steps;

  // TensorFlow's converters join the names of fused nodes with semicolons.
  const std::string_view name = std::string_view(node.name).substr(0, node.name.find(';'));
  const std::vector<std::string_view> parts = name.contains('/') ? partsOf(name, '/') : dottedParts(name);
  if (parts.size() < 2) return {};
  return {std::from_range,
          parts | std::views::transform([](std::string_view part) { return ScopeStep{.name = part}; })};
}

class ModuleFinder {
 public:
  explicit ModuleFinder(const Graph& graph) : m_graph(graph) {}

  Modules find() && {
    placeNodes();
    return std::move(m_modules);
  }

  /// What a training step adds has modules of its own, beside those of its origins.
  Modules findFor(const Graph& derived) && {
    placeNodes();
    const auto isAdded = [](const Node& node) { return gradients::purposeOf(node) != gradients::Purpose::Model; };
    // A path counts nodes as the file has them, which is not always their sorted order.
    std::unordered_map<int, int> moduleAt;
    for (const auto& [node, module] : std::views::zip(m_graph.nodes, m_modules.ofNode)) {
      if (!node.origins.empty() && !isAdded(node)) moduleAt[node.origins.front().steps.front()] = module;
    }
    m_modules.ofNode.clear();
    for (const Node& node : derived.nodes) {
      const int inherited = node.origins.empty() ? Modules::top : moduleAt[node.origins.front().steps.front()];
      // One that a rewrite left without a name goes with what it reads.
      const NodeId source = node.input(0) == none ? none : derived.values[node.input(0)].producer;
      const Node& named = node.name.empty() && source != none ? derived.nodes[source] : node;
      const int own = isAdded(node) ? statedModule(named) : none;
      m_modules.ofNode.push_back(own == none ? inherited : own);
    }
    return std::move(m_modules);
  }

 private:
  /// A module, and the name of one inside it.
  using Step = std::pair<int, std::string_view>;
  struct StepHash {
    std::size_t operator()(const Step& step) const { return std::hash<std::string_view>()(step.second) + step.first; }
  };

  void placeNodes() {
    m_byStep.reserve(m_graph.nodes.size());
    for (const Node& node : m_graph.nodes) m_modules.ofNode.push_back(statedModule(node));
    for (std::size_t id = 0; id < m_graph.nodes.size(); ++id) {
      if (m_modules.ofNode[id] == none) m_modules.ofNode[id] = moduleOfWeights(m_graph.nodes[id]);
    }
    placeByNeighbours();
  }

  int statedModule(const Node& node) {
    const std::vector<ScopeStep> steps = stepsOf(node);
    if (steps.empty()) return none;
    int module = Modules::top;
    for (const ScopeStep& step : steps | std::views::take(steps.size() - 1)) {
      if (!step.name.empty() && m_modules.all[module].depth < Modules::maxDepth) module = enter(module, step);
    }
    return module;
  }

  int enter(int parent, const ScopeStep& step) {
    const auto [place, isNew] = m_byStep.try_emplace({parent, step.name}, static_cast<int>(m_modules.all.size()));
    if (!isNew) return place->second;

    const Module& outer = m_modules.all[parent];
    Module module{.parent = parent,
                  .depth = outer.depth + 1,
                  .title = std::string(step.isQualified ? dottedParts(step.name).back() : step.name),
                  .name = std::string(step.name),
                  .type = std::string(step.type.substr(step.type.rfind('.') + 1))};
    if (step.isQualified) {
      m_byQualifiedName.try_emplace(module.name, place->second);
    } else if (parent != Modules::top) {
      module.name = outer.name + "/" + module.name;
    }
    m_modules.all.push_back(std::move(module));
    return place->second;
  }

  /// Exporters drop the metadata of a node that they rewrite, but "features.4.0.weight" still tells its module.
  [[nodiscard]] int moduleOfWeights(const Node& node) const {
    if (m_byQualifiedName.empty()) return none;
    constexpr std::size_t longestName = 512;
    for (const ValueId input : node.inputs) {
      if (input == none || !m_graph.values[input].weight || m_graph.values[input].consumers.size() > 1) continue;
      std::string name = m_graph.values[input].name.substr(0, longestName);
      while (name.contains('.')) {
        name.resize(name.rfind('.'));
        if (const auto found = m_byQualifiedName.find(name); found != m_byQualifiedName.end()) return found->second;
      }
    }
    return none;
  }

  /// What is left goes in the deepest module that holds both the work before it and the work after it.
  void placeByNeighbours() {
    std::vector<int> before = m_modules.ofNode;
    std::vector<int> after = m_modules.ofNode;
    const int count = static_cast<int>(m_graph.nodes.size());
    for (NodeId id = 0; id < count; ++id) {
      for (const ValueId input : m_graph.nodes[id].inputs) {
        const NodeId producer = input == none ? none : m_graph.values[input].producer;
        if (before[id] == none && producer != none) before[id] = before[producer];
      }
    }
    for (NodeId id = count - 1; id >= 0; --id) {
      for (const ValueId output : m_graph.nodes[id].outputs) {
        if (after[id] != none || output == none || m_graph.values[output].consumers.empty()) continue;
        after[id] = after[m_graph.values[output].consumers.front()];
      }
    }
    for (NodeId id = 0; id < count; ++id) {
      const bool hasBoth = before[id] != none && after[id] != none;
      m_modules.ofNode[id] =
          hasBoth ? m_modules.commonAncestor(before[id], after[id]) : std::max({before[id], after[id], Modules::top});
    }
  }

  const Graph& m_graph;
  Modules m_modules;
  std::pmr::monotonic_buffer_resource m_memory;
  std::pmr::unordered_map<Step, int, StepHash> m_byStep{&m_memory};
  std::unordered_map<std::string, int> m_byQualifiedName;
};

}  // namespace

int Modules::ancestorAt(int module, int depth) const {
  while (all[module].depth > depth) module = all[module].parent;
  return all[module].depth == depth ? module : none;
}

int Modules::commonAncestor(int a, int b) const {
  while (a != b) {
    int& deeper = all[a].depth > all[b].depth ? a : b;
    deeper = all[deeper].parent;
  }
  return a;
}

Modules modulesOf(const Graph& graph) { return ModuleFinder(graph).find(); }

Modules modulesOf(const Graph& derived, const Graph& original) { return ModuleFinder(original).findFor(derived); }

}  // namespace fusescope
