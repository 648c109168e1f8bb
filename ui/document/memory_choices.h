#pragma once

#include "ui/document/document.h"

// Changes to the Recipe's memory choices. Each is one step of undo.

namespace fusescope::ui {

/// 0 removes it.
void setMemoryBudget(Document& document, std::int64_t bytes);

/// Gives the nodes memory::recomputeMark or memory::swapMark in the place of any other, or with an empty one neither.
void markNodes(Document& document, std::span<const NodePath> nodes, std::string_view mark);

/// With each node by both path and name; empty if the model lacks one.
NodeChoices locatedMarks(const Document& document);

/// That a Plan misses its budget, with a way out.
Notice noticeOfShortfall(Document& document, const MemoryMap& map);

}  // namespace fusescope::ui
