#pragma once

#include <vector>

#include "renderers/diagram.h"

namespace fusescope {

/// The part of a link that lies in one block: between two children, or between a child and the block's edge.
struct Hop {
  int link = none;
  int signal = none;
  ItemId from = none;  ///< none where it comes in from outside
  ItemId to = none;    ///< none where it goes out
};

/// For each item, the hops in it of the links that are not stubs, in the order of their consumers.
std::vector<std::vector<Hop>> hopsOf(const Diagram& diagram);

/// Sets each item's row, and makes stubs of the links that would crowd a block.
/// This bounds the size of every piece that Graphviz sees, whatever is folded.
void chooseRowsAndStubs(Diagram& diagram);

}  // namespace fusescope
