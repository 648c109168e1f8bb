#include "renderers/folds.h"

#include <QHash>
#include <algorithm>

#include "renderers/scene.h"

namespace fusescope {
namespace {

/// The least zoom at which a model opens: its titles can still be read.
constexpr double leastReadableZoom = 0.62;
constexpr int mostLayoutsTried = 24;
constexpr std::size_t mostChildrenAtFirst = 400;

/// For each item, a key that is the same in another diagram of the same model.
std::vector<std::size_t> lastingKeys(const Diagram& diagram) {
  std::vector<std::size_t> keys(diagram.items.size());
  for (std::size_t id = 1; id < keys.size(); ++id) {
    const Diagram::Item& item = diagram.items[id];
    // A module is known by its name, wherever repeats are found around it.
    keys[id] = item.name.isEmpty() ? qHashMulti(keys[item.parent], item.title) : qHashMulti(0, item.name, item.kind);
  }
  return keys;
}

}  // namespace

Folds Folds::toDepth(const Diagram& diagram, int depth) {
  Folds folds;
  folds.m_open.assign(diagram.items.size(), false);
  folds.m_open[Diagram::root] = true;
  std::vector<int> depths(diagram.items.size());
  for (std::size_t id = 1; id < depths.size(); ++id) {
    depths[id] = depths[diagram.items[id].parent] + 1;
    folds.m_open[id] = depths[id] <= depth && diagram.items[id].isFoldable();
  }
  return folds;
}

Folds Folds::allOpen(const Diagram& diagram) { return toDepth(diagram, std::numeric_limits<int>::max()); }

Folds Folds::fitting(const DiagramPtr& diagram, QSizeF screen, const std::stop_token& stop) {
  Folds folds = toDepth(*diagram, 0);
  int tries = 0;
  const auto tryOpening = [&](std::span<const ItemId> blocks) {
    Folds wider = folds;
    std::size_t children = 0;
    for (const ItemId block : blocks) {
      wider.m_open[block] = true;
      children += diagram->items[block].children.size();
    }
    if (children > mostChildrenAtFirst || ++tries > mostLayoutsTried) return false;
    const QSizeF size = layOut(diagram, wider, stop)->bounds().size() * leastReadableZoom;
    if (size.width() > screen.width() || size.height() > screen.height()) return false;
    folds = std::move(wider);
    return true;
  };

  // A level at a time; where a whole level is too much, its largest blocks.
  for (std::vector<ItemId> opened{Diagram::root}; !opened.empty();) {
    std::vector<ItemId> level;
    for (const ItemId parent : opened) {
      std::ranges::copy_if(diagram->items[parent].children, std::back_inserter(level), [&](ItemId child) {
        return diagram->items[child].isFoldable() && diagram->items[child].kind != Diagram::Kind::Cluster;
      });
    }
    if (!level.empty() && !tryOpening(level)) {
      // Only a block that is most of the model: opening one of several equals would be arbitrary.
      std::erase_if(level, [&](ItemId block) {
        return diagram->items[block].nodeCount * 2 <= diagram->items[Diagram::root].nodeCount ||
               !tryOpening({&block, 1});
      });
    }
    opened = std::move(level);
  }
  return folds;
}

Folds Folds::carriedOver(const Diagram& from, const Diagram& to) const {
  QHash<std::size_t, bool> wasOpen;
  const std::vector<std::size_t> before = lastingKeys(from);
  for (std::size_t id = 0; id < before.size(); ++id) {
    if (from.items[id].isFoldable())
      wasOpen[before[id]] = m_open[id] && shownFor(from, static_cast<ItemId>(id)) == static_cast<ItemId>(id);
  }
  Folds folds = toDepth(to, 0);
  const std::vector<std::size_t> after = lastingKeys(to);
  for (ItemId id = 1; id < std::ssize(after); ++id) {
    if (!to.items[id].isFoldable() || !wasOpen.value(after[id])) continue;
    folds.reveal(to, id);
    folds.m_open[id] = true;
  }
  return folds;
}

void Folds::setOpen(const Diagram& diagram, ItemId item, bool open) {
  if (item != Diagram::root && diagram.items[item].isFoldable()) m_open[item] = open;
}

void Folds::setOpenWithin(const Diagram& diagram, ItemId item, bool open) {
  for (ItemId inner = item; inner < diagram.items[item].end; ++inner) setOpen(diagram, inner, open);
}

void Folds::reveal(const Diagram& diagram, ItemId item) {
  for (ItemId block = diagram.items[item].parent; block != none; block = diagram.items[block].parent)
    m_open[block] = true;
}

ItemId Folds::shownFor(const Diagram& diagram, ItemId item) const {
  ItemId shown = item;
  for (ItemId block = diagram.items[item].parent; block != none; block = diagram.items[block].parent) {
    if (!m_open[block]) shown = block;
  }
  return shown;
}

}  // namespace fusescope
