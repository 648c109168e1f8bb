#pragma once

#include <QRectF>
#include <span>
#include <vector>

#include "renderers/diagram/hops.h"
#include "renderers/layout/rows.h"
#include "renderers/layout/stubs.h"
#include "renderers/scene.h"

namespace fusescope {

/// Where a value enters or leaves something.
struct Pin {
  int signal = none;
  double x = 0;
};

/// How an open block looks from outside. Its x is 0 at its spine, the line along which its main flow runs.
struct Outline {
  double left = 0;  ///< how far it reaches each way from the spine
  double right = 0;
  double height = 0;
  std::vector<Pin> inlets;
  std::vector<Pin> outlets;
};

/// The children of one open block, and the links between them, as rows of slots.
/// A link that passes a row has a slot in it too. Wires bend only between rows, so none can cross a box.
struct Piece {
  struct Slot {
    enum class Kind : std::uint8_t { Card, OpenBlock, InPort, OutPort, Lane };

    Kind kind = Kind::Lane;
    int row = 0;
    ItemId item = none;
    const Stub* entering = nullptr;  ///< stands to the left of a card
    const Stub* leaving = nullptr;   ///< and to its right
    QSizeF size;                     ///< of a card itself
    Outline outline;                 ///< with a card's stubs and shape labels; x is 0 at `x`
    double x = 0;
    double y = 0;
  };

  struct Edge {
    int from = 0;
    int to = 0;
    int signal = none;
  };

  std::vector<Slot> cells;
  std::vector<Edge> edges;
  int rows = 0;
};

/// `outlines` has those of the block's open children.
Piece pieceOf(const Scene& scene, ItemId block, std::span<const Hop> hops, const Stubs& stubs,
              std::unordered_map<ItemId, Outline>& outlines);

/// Places the piece, and adds its boxes, wires and tags to the scene, relative to the top of the block's spine.
Outline placePiece(Piece piece, ItemId block, RowArranger& arranger, Scene& scene);

/// The room that a signal's shape takes under a card.
double shapeLabelWidth(const Diagram::Signal& signal);
/// Of a stub's label, which is metrics::stubGap away from its card.
double stubWidth(const Stub& stub);
/// From the bottom of a card to its shape labels.
double stemLength(std::size_t outlets);

}  // namespace fusescope
