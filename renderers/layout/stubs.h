#pragma once

#include <QString>
#include <unordered_map>
#include <vector>

#include "renderers/diagram.h"
#include "renderers/folds.h"

namespace fusescope {

/// All the stubs that enter or leave one card, as one label.
struct Stub {
  int signal = none;     ///< the one that is named
  ItemId farEnd = none;  ///< a leaf at its other end
  bool isBackward = false;
  QString text;  ///< "mask", "mask and 3 more", "mask · 12 uses"
};

struct Stubs {
  std::unordered_map<ItemId, Stub> entering;
  std::unordered_map<ItemId, Stub> leaving;
};

/// By the leaf or folded block that shows them.
Stubs stubsOf(const Diagram& diagram, const Folds& folds);

}  // namespace fusescope
