#pragma once

#include "ui/inspector/sheets.h"

// What the inspector says of devices.

namespace fusescope::ui {

/// For the overview: the latest measurement's device, where its time went, and its memory beside the Plan's.
void writeDeviceUse(const Subject& subject);
/// Where the selection is pinned, which can be changed there; and of its clusters, the transfers, why any fell back to
/// the CPU, and the CPU against Vulkan.
void writeDevices(const Subject& subject, std::span<const int> clusters);

}  // namespace fusescope::ui
