#include "renderers/layout/rows.h"

#include <algorithm>
#include <cmath>
#include <ranges>

#include "model/system/files.h"
#include "renderers/layout/graphviz.h"

namespace fusescope {
namespace {

/// About a second's work. Counted and not timed, so that the same graph always gives the same picture.
constexpr std::size_t mostCellsForDot = 15'000;

std::vector<std::vector<int>> cellsByRow(const Layers& layers) {
  std::vector<std::vector<int>> rows;
  for (int cell = 0; cell < std::ssize(layers.cells); ++cell) {
    rows.resize(std::max<std::size_t>(rows.size(), layers.cells[cell].row + 1));
    rows[layers.cells[cell].row].push_back(cell);
  }
  return rows;
}

/// From the top down, each cell goes under the source that pulls it hardest. The widest cell of a row gets its wish,
/// and the others make way to each side.
std::vector<double> arrangeBySweep(const Layers& layers, std::vector<std::vector<int>> rows) {
  std::vector<const Layers::Edge*> pulls(layers.cells.size());
  for (const Layers::Edge& edge : layers.edges) {
    if (!pulls[edge.to] || edge.weight > pulls[edge.to]->weight) pulls[edge.to] = &edge;
  }
  std::vector<double> x(layers.cells.size());
  const auto apart = [&](int a, int b) {
    return std::ceil((layers.cells[a].width + layers.cells[b].width) / 2.0) + Layers::spacing;
  };
  for (std::vector<int>& row : rows) {
    for (const int cell : row) x[cell] = pulls[cell] ? x[pulls[cell]->from] : 0;
    std::ranges::stable_sort(row, {}, [&](int cell) { return x[cell]; });
    const auto widest =
        std::ranges::max_element(row, {}, [&](int cell) { return layers.cells[cell].width; }) - row.begin();
    for (auto i = widest + 1; i < std::ssize(row); ++i)
      x[row[i]] = std::max(x[row[i]], x[row[i - 1]] + apart(row[i - 1], row[i]));
    for (auto i = widest - 1; i >= 0; --i) x[row[i]] = std::min(x[row[i]], x[row[i + 1]] - apart(row[i], row[i + 1]));
  }
  return x;
}

}  // namespace

std::vector<double> RowArranger::arrange(const Layers& layers) {
  std::string key = std::to_string(layers.cells.size()) + " ";
  key.append(asText(std::as_bytes(std::span(layers.cells)))).append(asText(std::as_bytes(std::span(layers.edges))));
  if (const auto found = m_known.find(key); found != m_known.end()) return found->second;

  std::vector<std::vector<int>> rows = cellsByRow(layers);
  const bool isOneColumn = std::ranges::all_of(rows, [](const std::vector<int>& row) { return row.size() < 2; });
  if (isOneColumn || m_cellsGivenToDot > mostCellsForDot) return arrangeBySweep(layers, std::move(rows));
  m_cellsGivenToDot += layers.cells.size();
  return m_known[key] = arrangeWithDot(layers, key);
}

}  // namespace fusescope
