#pragma once

#include <vector>

namespace fusescope {

/// A graph whose rows are settled, and whose every edge goes from one row to the next.
struct Layers {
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

/// The x of each cell's middle. Graphviz's `dot` orders the rows for few crossings and straightens the edges.
/// Each distinct graph is laid out once. Safe to call from any thread.
std::vector<double> arrangeRows(const Layers& layers, int spacing);

}  // namespace fusescope
