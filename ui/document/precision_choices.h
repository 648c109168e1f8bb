#pragma once

#include <optional>
#include <string>

#include "ui/document/document.h"

// Each edit is one step of undo. An empty name of a precision takes the choice back.

namespace fusescope::ui {

void choosePrecisionAt(Document& document, std::span<const NodePath> nodes, std::string_view name);
void choosePrecisionOf(Document& document, const std::string& type, std::string_view name);
void chooseModelPrecision(Document& document, std::string_view name);
/// All that is chosen for the model, for types and for nodes.
void clearPrecisions(Document& document);

/// What is chosen for all of these nodes, which are sorted: empty for nothing, and absent if they differ.
std::optional<std::string> precisionChosenAt(const Document& document, std::span<const NodePath> nodes);
/// The Recipe's choices for nodes, each with its path.
NodeChoices locatedPrecisions(const Document& document);

/// Sets, or with no `bound` removes, the bound on a measure of an output, or of all if `output` is empty.
/// One that the measure cannot reach is refused.
void setBudgetBound(Document& document, const std::string& measure, const std::string& output,
                    std::optional<double> bound);

}  // namespace fusescope::ui
