#pragma once

#include <span>
#include <vector>

#include "optimizer/draft.h"

// Winograd's F(2, 3) and F(4, 3): a row of results is a product of polynomials, found from its values at 0, at a few
// pairs ±p, and at infinity. The points of a patch are in that order.

namespace fusescope::dfp {

constexpr std::int64_t winogradTaps = 3;

/// The p of each pair, for squares of this size.
std::span<const double> winogradPairs(std::int64_t size);

/// Where a task keeps its squares' transformed patches and their products, as [point][square][channel or column].
struct WinogradScratch {
  explicit WinogradScratch(const Contraction& work);

  std::int64_t patchStride = 0;  ///< from a point to the next, in bytes
  std::int64_t productStride = 0;
  std::int64_t productOffset = 0;
  std::int64_t bytes = 0;
};

/// The bytes of a panel of transformed weights, which is [point][channel][column].
std::int64_t winogradPanelBytes(const Contraction& work);

/// A convolution of one group with 3×3 windows that move by one pixel.
struct ConvolutionShape {
  std::int64_t images = 1;
  std::int64_t channels = 1;
  std::int64_t columns = 1;  ///< the result's channels
  std::int64_t height = 1;   ///< of the result
  std::int64_t width = 1;
};

/// The estimated time by squares of this size, where 1 is the direct way, in vector multiply-adds.
double convolutionCost(const ConvolutionShape& shape, std::int64_t size, const Target& target);

/// Turns the contraction of such a convolution, with operands as they were lowered, into Winograd's. May add a kernel.
void prepareWinograd(Draft& draft, Contraction& work, std::int64_t size);

/// The register tiles that suit it, the likeliest first, and likewise the blocks for the tile that it has.
std::vector<Extents> winogradTiles(const Contraction& work, const Target& target);
std::vector<Extents> winogradBlocks(const Contraction& work, const Target& target);

}  // namespace fusescope::dfp
