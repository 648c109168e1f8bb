#pragma once

#include <optional>

#include "ui/document/planner.h"

namespace fusescope::ui {

/// Whether the Recipe's back end heeds pins, and the selection has nodes to pin.
bool canPinSelection(const Document& document);

/// Pins the selected nodes to "cpu" or "vulkan", or frees them if `device` is empty, as one step of undo.
void pinSelection(Document& document, const std::string& device);

/// Where all of these nodes are pinned in the Planner's Plan: empty for nowhere, and absent if they differ.
std::optional<std::string> pinOf(const Planner& planner, std::span<const NodePath> nodes);

}  // namespace fusescope::ui
