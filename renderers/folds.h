#pragma once

#include <QSizeF>
#include <stop_token>
#include <vector>

#include "renderers/diagram.h"

namespace fusescope {

/// Which of a Diagram's blocks are open. The root always is.
class Folds {
 public:
  Folds() = default;
  /// With the blocks of the first `depth` levels open.
  static Folds toDepth(const Diagram& diagram, int depth);
  static Folds allOpen(const Diagram& diagram);
  /// As far open as stays readable on a screen of this size. Lays the diagram out.
  static Folds fitting(const DiagramPtr& diagram, QSizeF screen, const std::stop_token& stop = {});
  /// For a new diagram of the same model: the blocks that both have stay as they are, and the others are folded.
  [[nodiscard]] Folds carriedOver(const Diagram& from, const Diagram& to) const;

  [[nodiscard]] bool isOpen(ItemId item) const { return m_open[item]; }
  void setOpen(const Diagram& diagram, ItemId item, bool open);
  /// The item and every block in it.
  void setOpenWithin(const Diagram& diagram, ItemId item, bool open);
  /// Opens the blocks around the item.
  void reveal(const Diagram& diagram, ItemId item);
  /// The item itself if it can be seen, or else the folded block that hides it.
  [[nodiscard]] ItemId shownFor(const Diagram& diagram, ItemId item) const;

  bool operator==(const Folds&) const = default;

 private:
  std::vector<bool> m_open;
};

}  // namespace fusescope
