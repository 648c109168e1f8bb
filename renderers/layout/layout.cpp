// Lays out each open block from the inside out, and then moves each to its place.
#include <algorithm>
#include <ranges>

#include "renderers/layout/piece.h"
#include "renderers/scene.h"

namespace fusescope {
namespace {

/// Those that can be seen.
std::vector<ItemId> openBlocks(const Diagram& diagram, const Folds& folds) {
  std::vector<ItemId> blocks;
  for (ItemId item = 0; item < std::ssize(diagram.items);) {
    if (folds.isOpen(item)) blocks.push_back(item);
    item = folds.isOpen(item) ? item + 1 : diagram.items[item].end;
  }
  return blocks;
}

void moveContents(Scene& scene, ItemId block, QPointF offset) {
  const Scene::Box& box = scene.boxes[block];
  for (const ItemId child : scene.diagram->items[block].children) scene.boxes[child].rect.translate(offset);
  for (Scene::Tag& tag : std::span(scene.tags).subspan(box.firstTag, box.tagCount)) tag.rect.translate(offset);
  for (Scene::Wire& wire : std::span(scene.wires).subspan(box.firstWire, box.wireCount)) {
    wire.from += offset;
    wire.bend += offset.y();
    wire.to += offset;
  }
}

}  // namespace

ScenePtr layOut(const DiagramPtr& diagram, const Folds& folds, const std::stop_token& stop) {
  auto scene = std::make_shared<Scene>(diagram, folds, std::vector<Scene::Box>(diagram->items.size()));
  const std::vector<std::vector<Hop>> hops = hopsOf(*diagram);
  const Stubs stubs = stubsOf(*diagram, folds);
  std::vector<ItemId> blocks = openBlocks(*diagram, folds);
  // From the top of the picture down, and each after those in it.
  std::ranges::sort(blocks, {}, [&](ItemId block) { return std::pair(diagram->items[block].end, -block); });

  RowArranger arranger;
  std::unordered_map<ItemId, Outline> outlines;
  std::vector<double> spines(diagram->items.size());  // from each block's left side
  for (const ItemId block : blocks) {
    throwIfCancelled(stop);
    Outline outline = placePiece(pieceOf(*scene, block, hops[block], stubs, outlines), block, arranger, *scene);
    spines[block] = outline.left;
    scene->boxes[block].rect = {0, 0, outline.left + outline.right, outline.height};
    outlines.emplace(block, std::move(outline));
  }
  for (const ItemId block : blocks | std::views::reverse) {
    moveContents(*scene, block, scene->boxes[block].rect.topLeft() + QPointF(spines[block], 0));
  }
  return scene;
}

}  // namespace fusescope
