#pragma once

#include <span>
#include <string_view>

#include "ui/document/document.h"

// The steps of undo that the Fusion panel, the inspector and the menus share.

namespace fusescope::ui {

/// `rule` may be "all".
void switchAt(Document& document, std::string_view rule, std::span<const NodePath> nodes, bool on);
/// `kind` is "split", "join", or empty to take either back. A join where the user has split only takes that back.
void setBoundary(Document& document, const NodePath& after, std::string_view kind);

/// The node that a split or a join would come after: the start of the selected edge, or the one selected operator.
std::optional<NodePath> boundaryNodeOf(const Selection& selection);

/// Its chief node's name.
QString placeOf(const Decision& decision, const Document& document);

}  // namespace fusescope::ui
