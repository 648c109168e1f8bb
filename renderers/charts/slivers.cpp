#include "renderers/charts/slivers.h"

#include <algorithm>
#include <bit>
#include <cstdint>

namespace fusescope {
namespace {

/// A stretch of one row or column of cells. Read as one little-endian number, it sorts by its last member first.
struct CellRun {
  std::uint16_t end = 0;
  std::uint16_t start = 0;
  std::uint16_t line = 0;
  bool isUpright = false;
  std::uint8_t look = 0;

  [[nodiscard]] std::uint64_t order() const { return std::bit_cast<std::uint64_t>(*this); }
  [[nodiscard]] bool reaches(const CellRun& later) const {
    return look == later.look && isUpright == later.isUpright && line == later.line && later.start <= end;
  }
};
static_assert(std::endian::native == std::endian::little);

}  // namespace

void Slivers::paint(Surface& surface, std::span<const QColor> looks) const {
  constexpr std::size_t mostInPixels = 8000;
  const double cell = m_slivers.size() > mostInPixels ? 2 : 1;
  const auto cellsOf = [cell](double from, double to) {
    const auto first = static_cast<std::uint16_t>(qRound(from / cell));
    return std::pair(first, static_cast<std::uint16_t>(std::max(qRound(to / cell), first + 1)));
  };
  std::vector<CellRun> runs;
  runs.reserve(m_slivers.size());
  for (const auto& [box, look] : m_slivers) {
    const auto columns = cellsOf(box.left(), box.right());
    const auto rows = cellsOf(box.top(), box.bottom());
    const bool isUpright = box.width() <= box.height();
    const auto [start, end] = isUpright ? rows : columns;
    for (auto [line, endLine] = isUpright ? columns : rows; line < endLine; ++line)
      runs.push_back({end, start, line, isUpright, static_cast<std::uint8_t>(look)});
  }
  std::ranges::sort(runs, {}, [](const CellRun& run) { return run.order(); });

  for (auto next = runs.begin(); next != runs.end();) {
    CellRun run = *next;
    for (; next != runs.end() && run.reaches(*next); ++next) run.end = std::max(run.end, next->end);
    const double length = (run.end - run.start) * cell;
    surface.box(run.isUpright ? QRectF(run.line * cell, run.start * cell, cell, length)
                              : QRectF(run.start * cell, run.line * cell, length, cell),
                0, looks[run.look], {});
  }
}

}  // namespace fusescope
