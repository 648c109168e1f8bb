#pragma once

#include "optimizer/draft.h"

namespace fusescope::dfp {

/// A way to cut a loop nest's result into tiles, and what it would take.
struct Tiling {
  Extents tile;
  std::int64_t tiles = 1;
  std::int64_t scratchBytes = 0;  ///< of the members before the last
  double work = 0;                ///< operations over all tiles, those that are repeated in halos included
  bool sharesWell = true;         ///< there are enough tiles for the threads, or too little work to matter
};

/// What a tile and its members should take together: a part of the cache that the Recipe names.
std::int64_t tileBytes(const Recipe& recipe, const Target& target);

/// Halves the tile, outermost axis first, until it fits the cache and keeps every thread busy. An axis is passed over
/// where cutting it would repeat too much work, as cutting a softmax's rows would.
Tiling chooseTiling(const Draft& draft, const LoopNest& nest);

/// That tile, and others for the tuner to try.
std::vector<Extents> tilesNear(const Draft& draft, const LoopNest& nest, const Extents& tile);
/// A tile of about this many bytes that is one stretch of memory, for a pipeline.
Extents bandOf(const Draft& draft, const LoopNest& nest, std::int64_t bytes);

/// Operations for one element.
double operationsOf(const kernel::Expr& body);
/// Operations over all the tiles of a nest that has them.
double totalWork(const LoopNest& nest);

/// Sets what each task computes of each member, and the kernel's tasks and scratch.
void applyTiling(const Draft& draft, const Extents& tile, Kernel& kernel);

}  // namespace fusescope::dfp
