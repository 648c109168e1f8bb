#pragma once

#include <QRectF>
#include <QString>
#include <cstdint>
#include <memory>
#include <span>
#include <stop_token>
#include <vector>

#include "renderers/diagram.h"
#include "renderers/folds.h"

namespace fusescope {

/// Where everything of a Diagram is, for one state of its folds. It has no colours. Immutable and shared.
/// The tree of blocks is its spatial index: all that is in a block lies within the block's rectangle.
struct Scene {
  /// Goes straight down from `from` to `bend`, and from there in an S to `to`.
  struct Wire {
    QPointF from;
    double bend = 0;
    QPointF to;
    int signal = none;
    ItemId target = none;  ///< the child that it enters, if any
    bool hasArrow = false;

    [[nodiscard]] QRectF bounds() const;
    [[nodiscard]] double distanceTo(QPointF point) const;
  };

  /// Text on a wire, or at the end of a stub.
  struct Tag {
    enum class Kind : std::uint8_t { Shape, StubIn, StubOut };

    Kind kind = Kind::Shape;
    bool isBackward = false;
    QRectF rect;
    QString text;
    int signal = none;
    ItemId card = none;    ///< that it stands under or beside
    ItemId farEnd = none;  ///< of a stub: a leaf at the other end
  };

  struct Box {
    QRectF rect;  ///< null for an item inside a folded block
    int firstWire = 0;
    int wireCount = 0;
    int firstTag = 0;
    int tagCount = 0;
  };

  DiagramPtr diagram;
  Folds folds;
  std::vector<Box> boxes;  ///< by item
  std::vector<Wire> wires;
  std::vector<Tag> tags;

  [[nodiscard]] QRectF bounds() const { return boxes[Diagram::root].rect; }
  [[nodiscard]] bool isShown(ItemId item) const { return !boxes[item].rect.isNull(); }
  /// Of the item, or of the folded block that hides it.
  [[nodiscard]] QRectF rectOf(ItemId item) const { return boxes[folds.shownFor(*diagram, item)].rect; }
  /// Those between an open block's own children.
  [[nodiscard]] std::span<const Wire> wiresIn(ItemId block) const {
    return std::span(wires).subspan(boxes[block].firstWire, boxes[block].wireCount);
  }
  [[nodiscard]] std::span<const Tag> tagsIn(ItemId block) const {
    return std::span(tags).subspan(boxes[block].firstTag, boxes[block].tagCount);
  }

  /// The innermost item at the point; the root where there is no other.
  [[nodiscard]] ItemId itemAt(QPointF point) const;
  [[nodiscard]] const Tag* tagAt(QPointF point) const;
  /// The nearest that passes within `reach` of the point, or null.
  [[nodiscard]] const Wire* wireAt(QPointF point, double reach) const;
  /// The leaves and folded blocks that touch the area.
  [[nodiscard]] std::vector<ItemId> cardsIn(const QRectF& area) const;
};
using ScenePtr = std::shared_ptr<const Scene>;

/// Can run on any thread, once there is an application object for the fonts. Throws if it is cancelled.
ScenePtr layOut(const DiagramPtr& diagram, const Folds& folds, const std::stop_token& stop = {});

}  // namespace fusescope
