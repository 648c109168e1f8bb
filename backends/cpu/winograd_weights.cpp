#include "backends/cpu/winograd_weights.h"

#include <array>
#include <ranges>

#include "optimizer/dfp/panels.h"
#include "optimizer/dfp/winograd.h"

namespace fusescope::cpu {
namespace {

using dfp::winogradTaps;

/// Neighbouring columns. Every panel has a multiple of this many.
constexpr std::int64_t columnsAtATime = 4;
using Columns = float __attribute__((vector_size(columnsAtATime * sizeof(float))));

using Factors = std::array<float, winogradTaps>;

/// For each point, its powers over the product of its distances from the other finite points.
std::vector<Factors> factorsFor(std::int64_t size) {
  std::vector<double> points{0};
  for (const double p : dfp::winogradPairs(size)) points.append_range(std::array{p, -p});
  std::vector<Factors> factors;
  for (const double p : points) {
    double distances = 1;
    for (const double other : points) distances *= other == p ? 1 : p - other;
    factors.push_back(
        {static_cast<float>(1 / distances), static_cast<float>(p / distances), static_cast<float>(p * p / distances)});
  }
  factors.push_back({0, 0, 1});
  return factors;
}

Columns weighted(const Factors& factors, const Columns& a, const Columns& b, const Columns& c) {
  return (factors[0] * a) + (factors[1] * b) + (factors[2] * c);
}

}  // namespace

void packWinogradWeights(const Schedule& schedule, const Contraction& work, const Winograd& form, std::byte* panels) {
  const dfp::WeightWalk walk(schedule, work, work.right, work.depth);
  const std::vector<Factors> factors = factorsFor(form.size);
  const float* weights = walk.weights.as<float>().data() + walk.batches[0];
  const std::int64_t channels = work.depth.back().extent;
  const std::int64_t groups = work.tileColumns / columnsAtATime;
  // A few channels are gathered at a time, so that each point's share of them is written in one piece.
  constexpr std::int64_t channelsAtATime = 8;
  using Window = std::array<Columns, winogradTaps * winogradTaps>;
  std::vector<Window> windows;
  for (std::int64_t first = 0; first < work.column.extent; first += work.tileColumns) {
    for (const auto some : std::views::iota(0L, channels) | std::views::chunk(channelsAtATime)) {
      windows.assign(some.size() * groups, {});
      for (std::int64_t column = 0; column < std::min(work.tileColumns, work.column.extent - first); ++column) {
        const float* source = weights + ((first + column) * walk.columnStride);
        for (const std::int64_t channel : some) {
          Window& window = windows[((channel - some.front()) * groups) + (column / columnsAtATime)];
          for (std::int64_t tap = 0; tap < std::ssize(window); ++tap)
            window[tap][column % columnsAtATime] = source[walk.depths[(tap * channels) + channel]];
        }
      }
      auto* place = reinterpret_cast<Columns*>(panels) + (some.front() * groups);
      for (const Factors& down : factors) {
        for (std::size_t at = 0; at < windows.size(); ++at) {
          const Window& w = windows[at];
          const std::array row{weighted(down, w[0], w[3], w[6]), weighted(down, w[1], w[4], w[7]),
                               weighted(down, w[2], w[5], w[8])};
          for (std::size_t across = 0; across < factors.size(); ++across)
            place[(across * channels * groups) + at] = weighted(factors[across], row[0], row[1], row[2]);
        }
        place += factors.size() * channels * groups;
      }
    }
    panels += dfp::winogradPanelBytes(work);
  }
}

}  // namespace fusescope::cpu
