#pragma once

#include <QStringList>
#include <span>
#include <string>

#include "ui/document/document.h"

// The Recipes that the window's edits of a model's inputs and outputs come to.

namespace fusescope::ui {

/// Keeps only these nodes. A node in a body stands for the node that owns the body.
Recipe withOnlyNodes(const Document& document, std::span<const NodePath> nodes);

/// Gives an input or output of Document::model() a name and, axis by axis, a size or the name of an open one.
/// Fixing a named dimension fixes it in every input that has it.
Recipe withInterface(const Document& document, const Value& value, const std::string& name,
                     std::span<const std::string> axes);

/// Frees these axes, such as "N" or "HW", of every input that has them.
Recipe withOpenAxes(const Document& document, std::string_view letters);

}  // namespace fusescope::ui
