#include "optimizer/dfp/winograd.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <ranges>

#include "model/kernel/traversal.h"
#include "optimizer/dfp/cheapest.h"
#include "optimizer/dfp/expressions.h"
#include "optimizer/dfp/operands.h"
#include "optimizer/dfp/times.h"

namespace fusescope::dfp {
namespace {

using kernel::ceilDiv;
using kernel::Expr;
using kernel::Index;
using kernel::roundUp;

constexpr std::int64_t floatBytes = sizeof(float);
constexpr std::array pairsOfTwo{1.0};
/// Exact in binary, and with about half the error of the textbook's 1 and 2.
constexpr std::array pairsOfFour{0.625, 1.5};

// Times, in vector multiply-adds.
constexpr double transformCost = 7;     ///< of a vector at one point, on its way in or out
constexpr double tileEndCost = 4;       ///< of starting and storing a vector of sums
constexpr double memoryByteCost = 0.2;  ///< of a weight's first use
constexpr double farByteCost = 0.06;    ///< of a later one, if it has left L2

/// The products of all points, as a task sees them.
struct PointProducts {
  std::int64_t points = 0;
  std::int64_t squares = 0;
  std::int64_t channels = 0;
  std::int64_t columns = 0;
};

PointProducts productsOf(const Contraction& work) {
  return {work.winograd.value_or(Winograd()).points(), work.rows(), work.depth.back().extent, work.column.extent};
}

/// Fetching hides behind computing, but less so the more alike they take.
double overlapped(double computing, double fetching) { return std::hypot(computing, fetching); }

/// {rows, columns}. Rows lie a fixed distance apart and need no pointer each, so there may be more than usual.
std::vector<Extents> tilesFor(const PointProducts& products, const Target& target) {
  constexpr std::int64_t mostRows = 14;
  constexpr std::int64_t mostVectors = 4;
  Cheapest tiles;
  for (std::int64_t vectors = 1; vectors <= mostVectors; ++vectors) {
    for (std::int64_t rows = 1; rows <= std::min(mostRows, products.squares); ++rows) {
      if ((rows * vectors) + vectors + 1 > target.vectorRegisters) continue;
      const std::int64_t columns = vectors * target.vectorLanes;
      const double step = registerTileStep(rows, vectors);
      tiles.add({rows, columns},
                step * static_cast<double>(ceilDiv(products.squares, rows) * ceilDiv(products.columns, columns)));
    }
  }
  return tiles.inOrder();
}

double timeOf(const PointProducts& products, const Extents& tile, const Extents& block, const Target& target) {
  const std::int64_t rows = block[0];
  const std::int64_t columns = std::min(block[1] * tile[1], roundUp(products.columns, tile[1]));
  const std::int64_t rowBlocks = ceilDiv(products.squares, rows);
  const std::int64_t tasks = rowBlocks * ceilDiv(products.columns, columns);
  const double meanRows = real(roundUp(products.squares, tile[0])) / real(rowBlocks);
  const double atEachPoint =
      (real(columns / target.vectorLanes) * (real(products.channels) + tileEndCost + transformCost)) +
      (real(ceilDiv(products.channels, target.vectorLanes)) * transformCost);
  const double computing = meanRows * real(products.points) * atEachPoint;

  const double weights = real(products.points * products.channels * columns * floatBytes);
  const double scratch = real(products.points * rows * (products.channels + tile[1]) * floatBytes);
  const double cache = real(target.l2Bytes) * 0.7;
  const auto shareThatLeaves = [&](double bytes) { return std::clamp((bytes / cache) - 1, 0.0, 1.0); };
  const double patches = real(products.points * rows * products.channels * floatBytes * ceilDiv(columns, tile[1]));
  const double fetching = (weights * farByteCost * shareThatLeaves(weights + scratch)) +
                          (weights * memoryByteCost / real(ceilDiv(rowBlocks, target.threads)));
  const double spilling = (scratch + patches) * farByteCost * shareThatLeaves(scratch * 1.4);
  return (overlapped(computing, fetching) + spilling) * real(ceilDiv(tasks, target.threads));
}

/// {squares, panels} of a task.
Cheapest blocksFor(const PointProducts& products, const Extents& tile, const Target& target) {
  constexpr std::int64_t mostSquares = 128;
  const std::int64_t rowTiles = ceilDiv(products.squares, tile[0]);
  const std::int64_t panels = ceilDiv(products.columns, tile[1]);
  Cheapest blocks;
  for (std::int64_t tiles = 1; tiles <= std::min(rowTiles, mostSquares / tile[0]); ++tiles) {
    if (ceilDiv(rowTiles, ceilDiv(rowTiles, tiles)) != tiles) continue;  // a smaller block makes as many
    for (std::int64_t parts = 1; parts <= std::min<std::int64_t>(panels, 2L * target.threads); parts *= 2) {
      const Extents block{tiles * tile[0], ceilDiv(panels, parts)};
      blocks.add(block, timeOf(products, tile, block, target));
    }
  }
  return blocks;
}

}  // namespace

std::span<const double> winogradPairs(std::int64_t size) {
  return size == 2 ? std::span<const double>(pairsOfTwo) : pairsOfFour;
}

WinogradScratch::WinogradScratch(const Contraction& work) {
  // An odd number of cache lines, so that a square's points do not fall into one set of the cache.
  const auto strideFor = [&](std::int64_t floats) {
    return (ceilDiv(work.blockRows * floats * floatBytes, memoryAlignment) | 1) * memoryAlignment;
  };
  const PointProducts products = productsOf(work);
  patchStride = strideFor(products.channels);
  productStride = strideFor(work.tileColumns);
  productOffset = products.points * patchStride;
  bytes = productOffset + (products.points * productStride);
}

std::int64_t winogradPanelBytes(const Contraction& work) {
  const PointProducts products = productsOf(work);
  return products.points * products.channels * work.tileColumns * floatBytes;
}

double convolutionCost(const ConvolutionShape& shape, std::int64_t size, const Target& target) {
  const std::int64_t squares = shape.images * ceilDiv(shape.height, size) * ceilDiv(shape.width, size);
  const std::int64_t points = (size + winogradTaps - 1) * (size + winogradTaps - 1);
  if (size > 1) {
    const PointProducts products{points, squares, shape.channels, shape.columns};
    return blocksFor(products, tilesFor(products, target).front(), target).leastCost();
  }
  const auto weights = static_cast<double>(points * shape.channels * roundUp(shape.columns, target.vectorLanes));
  return overlapped(weights * static_cast<double>(squares) / target.vectorLanes,
                    weights * floatBytes * memoryByteCost) /
         target.threads;
}

void prepareWinograd(Draft& draft, Contraction& work, std::int64_t size) {
  const kernel::Stage product = draft.stage(work.product);
  const Expr lowered = loadIn(work.left);
  const Expr image = withChannelsLast(draft, lowered->stage, product.node);
  const auto element = [&](const kernel::Point& point) {
    return guard(point, draft.stage(lowered->stage).extents, at(image, point), kernel::constant(image->type, 0));
  };

  Winograd winograd{.size = size, .height = product.extents[2], .width = product.extents[3]};
  const Extents squares{product.extents[0], winograd.squaresDown(), winograd.squaresAcross()};
  winograd.square.extent = elementCount(squares);
  winograd.down.extent = winograd.across.extent = size + winogradTaps - 1;
  const kernel::Point square = unflatten(winograd.square, squares);
  const auto padding = [&](int axis) { return lowered->indices[axis].range().first; };
  winograd.patch = element({square[0], work.depth.back(), (square[1] * size) + winograd.down + padding(2),
                            (square[2] * size) + winograd.across + padding(3)});

  work.left = element(lowered->indices);
  work.right = draft.throughViews(work.right, product.node);
  work.packedAhead = true;
  work.winograd = std::move(winograd);
}

std::vector<Extents> winogradTiles(const Contraction& work, const Target& target) {
  return tilesFor(productsOf(work), target);
}

std::vector<Extents> winogradBlocks(const Contraction& work, const Target& target) {
  return blocksFor(productsOf(work), {work.tileRows, work.tileColumns}, target).inOrder();
}

}  // namespace fusescope::dfp
