#include "renderers/layout/graphviz.h"

#include <gvc.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <mutex>
#include <unordered_map>

#include "model/error.h"

extern "C" gvplugin_library_t gvplugin_dot_layout_LTX_library;  // NOLINT(readability-identifier-naming)

namespace fusescope {
namespace {

constexpr std::size_t mostPiecesKept = 4'000;
/// dot refuses distances above 65,535 points, so wider pieces are laid out smaller.
constexpr int widestForDot = 8'000;

/// One run of dot.
class DotGraph {
 public:
  DotGraph(const Layers& layers, double scale) : m_graph(agopen(text("piece"), Agdirected, nullptr)) {
    declare(AGRAPH, "splines", "none");
    declare(AGRAPH, "nodesep", inches(Layers::spacing / scale));
    declare(AGRAPH, "mclimit", "0.5");
    declare(AGRAPH, "nslimit", "12");
    declare(AGNODE, "shape", "box");
    declare(AGNODE, "label", "");
    declare(AGNODE, "fixedsize", "true");
    Agsym_t* width = declare(AGNODE, "width", "1");
    Agsym_t* weight = declare(AGEDGE, "weight", "0");
    Agsym_t* rank = declare(AGRAPH, "rank", "");

    std::map<int, std::vector<Agnode_t*>> rows;
    for (const Layers::Cell& cell : layers.cells) {
      m_nodes.push_back(agnode(m_graph, nullptr, 1));
      agxset(m_nodes.back(), width, inches(cell.width / scale).c_str());
      rows[cell.row].push_back(m_nodes.back());
    }
    std::map<int, bool> leadsOn;
    for (const Layers::Edge& edge : layers.edges) {
      agxset(agedge(m_graph, m_nodes[edge.from], m_nodes[edge.to], nullptr, 1), weight,
             std::to_string(edge.weight).c_str());
      leadsOn[layers.cells[edge.from].row] = true;
    }
    // With each row held together, and tied to the next, dot's ranks are our rows.
    for (auto row = rows.begin(); row != rows.end(); ++row) {
      if (const auto next = std::next(row); next != rows.end() && !leadsOn[row->first]) {
        agedge(m_graph, row->second.front(), next->second.front(), nullptr, 1);
      }
      if (row->second.size() < 2) continue;
      Agraph_t* same = agsubg(m_graph, nullptr, 1);
      agxset(same, rank, "same");
      for (Agnode_t* node : row->second) agsubnode(same, node, 1);
    }
  }
  ~DotGraph() { agclose(m_graph); }
  DotGraph(const DotGraph&) = delete;
  DotGraph& operator=(const DotGraph&) = delete;

  std::vector<double> run(double scale) {
    static const std::array<lt_symlist_t, 2> plugins{
        {{"gvplugin_dot_layout_LTX_library", &gvplugin_dot_layout_LTX_library}, {nullptr, nullptr}}};
    static GVC_t* const context = gvContextPlugins(plugins.data(), 0);
    if (gvLayout(context, m_graph, "dot") != 0) throw internalError("Graphviz could not lay out a block");
    std::vector<double> middles;
    middles.reserve(m_nodes.size());
    for (Agnode_t* node : m_nodes) middles.push_back(std::round(ND_coord(node).x * scale));
    gvFreeLayout(context, m_graph);
    return middles;
  }

 private:
  /// Graphviz does not write to the names that it takes as `char*`.
  static char* text(const char* name) { return const_cast<char*>(name); }
  /// Graphviz reads numbers in the C library's locale, so they are written in it too.
  static std::string inches(double points) {
    std::array<char, 32> digits{};
    std::snprintf(digits.data(), digits.size(), "%.4f", points / 72);
    return digits.data();
  }
  Agsym_t* declare(int kind, const char* name, const std::string& value) {
    return agattr(m_graph, kind, text(name), value.c_str());
  }

  Agraph_t* m_graph;
  std::vector<Agnode_t*> m_nodes;
};

}  // namespace

std::vector<double> arrangeWithDot(const Layers& layers, const std::string& key) {
  static std::mutex graphviz;  // it keeps its state in globals
  static std::unordered_map<std::string, std::vector<double>> known;
  const std::scoped_lock lock(graphviz);
  if (const auto found = known.find(key); found != known.end()) return found->second;
  if (known.size() == mostPiecesKept) known.clear();

  const int widest = std::ranges::max(layers.cells, {}, &Layers::Cell::width).width;
  const double scale = std::max(1.0, static_cast<double>(widest) / widestForDot);
  std::vector<double> middles = DotGraph(layers, scale).run(scale);
  known.emplace(key, middles);
  return middles;
}

}  // namespace fusescope
