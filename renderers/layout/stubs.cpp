#include "renderers/layout/stubs.h"

#include <algorithm>

#include "model/units.h"
#include "renderers/diagram/labels.h"

namespace fusescope {
namespace {

struct StubTally {
  Stub stub;
  int tensors = 0;
  int uses = 0;
};

std::unordered_map<ItemId, Stub> labelled(const Diagram& diagram, std::unordered_map<ItemId, StubTally> tallies) {
  std::unordered_map<ItemId, Stub> stubs;
  for (auto& [card, tally] : tallies) {
    QString& text = tally.stub.text = shortValueName(diagram.tensors[tally.stub.signal].name);
    if (tally.tensors > 1) text += QString::fromStdString(" and " + formatInteger(tally.tensors - 1) + " more");
    if (tally.uses > 0) text += QString::fromStdString(" · " + counted(tally.uses, "use"));
    stubs.emplace(card, std::move(tally.stub));
  }
  return stubs;
}

}  // namespace

Stubs stubsOf(const Diagram& diagram, const Folds& folds) {
  std::vector<ItemId> shown(diagram.items.size());
  for (ItemId item = 1; item < std::ssize(shown); ++item) {
    const ItemId parent = diagram.items[item].parent;
    shown[item] = shown[parent] == parent && folds.isOpen(parent) ? item : shown[parent];
  }

  std::unordered_map<ItemId, StubTally> entering;
  std::unordered_map<ItemId, StubTally> leaving;
  const auto count = [](StubTally& tally, const Diagram::Link& link, ItemId farEnd) {
    if (tally.tensors++ == 0 || link.isBackward) tally.stub = {link.signal, farEnd, link.isBackward};
  };
  std::vector<ItemId> lastReached(diagram.tensors.size(), none);  // the card that each signal last went to
  std::vector<bool> hasLeft(diagram.tensors.size());
  for (ItemId card = 1; card < std::ssize(shown); ++card) {
    if (shown[card] != card || folds.isOpen(card)) continue;
    const std::span<const Diagram::Link> links = diagram.linksInto(card);
    // A folded block that a line brings the value to needs no stub for it.
    for (const Diagram::Link& link : links) {
      if (!link.isStub) lastReached[link.signal] = card;
    }
    for (const Diagram::Link& link : links) {
      const ItemId producer = diagram.tensors[link.signal].producer;
      const bool isInside = shown[producer] == card && producer != card;
      if (isInside || std::exchange(lastReached[link.signal], card) == card) continue;
      count(entering[card], link, producer);
      StubTally& source = leaving[shown[producer]];
      if (!hasLeft[link.signal]) count(source, link, link.consumer);
      hasLeft[link.signal] = true;
      ++source.uses;
    }
  }
  return {labelled(diagram, std::move(entering)), labelled(diagram, std::move(leaving))};
}

}  // namespace fusescope
