#pragma once

#include "renderers/diagram.h"
#include "ui/style/icons.h"
#include "ui/widgets/cell.h"

// How a Diagram's items look in lists.

namespace fusescope::ui {

inline QIcon iconOf(const Diagram::Item& item) {
  using enum Diagram::Kind;
  if (!item.problem.isEmpty() || item.kind == Missing) return iconOf("warning", Tone::Danger);
  switch (item.kind) {
    case Operator: return iconOf(item.family);
    case Input:
    case Output: return iconOf("tensor");
    case Cluster: return iconOf("cluster");
    case Schedule: return iconOf("options");
    default: return iconOf("block");
  }
}

inline Cell cellOf(const Diagram::Item& item) {
  return {.text = item.title, .detail = item.subtitle, .icon = iconOf(item), .toolTip = item.title + '\n' + item.name};
}

}  // namespace fusescope::ui
