#pragma once

#include <string>
#include <unordered_map>
#include <vector>

namespace fusescope {

/// A graph whose rows are settled, and whose every edge goes from one row to the next.
struct Layers {
  /// The least distance between neighbours in a row.
  static constexpr int spacing = 20;

  struct Cell {
    int row = 0;
    int width = 0;
  };
  struct Edge {
    int from = 0;
    int to = 0;
    int weight = 1;  ///< how much it wants to be upright
  };

  std::vector<Cell> cells;
  std::vector<Edge> edges;
};

/// Places the pieces of one scene across, each distinct piece once.
///
/// Graphviz's `dot` takes about 10 ms for a crowded piece. Real models have few distinct ones; a graph with thousands
/// would take a minute, so after a fixed amount of work the rest get a quick sweep, with more crossings.
class RowArranger {
 public:
  /// The x of each cell's middle.
  std::vector<double> arrange(const Layers& layers);

 private:
  std::unordered_map<std::string, std::vector<double>> m_known;
  std::size_t m_cellsGivenToDot = 0;
};

}  // namespace fusescope
