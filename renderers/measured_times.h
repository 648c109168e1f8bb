#pragma once

#include "profiler/explain/explanation.h"
#include "profiler/imported_profile.h"
#include "profiler/runs/run_comparison.h"
#include "renderers/overlay.h"

// Series whose titles name the device, unless it is our code on the CPU.

namespace fusescope {

Series timeSeries(const Profile& profile);
/// `plan` is the one that the run settled on.
Series timeSeries(const Plan& plan, const Run& run);
/// Its title names the providers, and its source is Imported.
Series timeSeries(const ImportedProfile& imported);
/// The time that each group of clusters gained or lost.
Series changeSeries(const RunComparison& comparison);
/// From compareDevices(): the time that Vulkan takes more, or less, than the CPU.
Series deviceSeries(const RunComparison& comparison);
/// How near each cluster comes to its roof.
Series roofSeries(const Explanation& explanation);
/// Whether memory or arithmetic sets each cluster's roof.
Series boundSeries(const Explanation& explanation);

/// A warning on the nodes that were planned for a device, and ran on the CPU.
std::vector<std::pair<NodePath, Mark>> fallbackMarks(const Profile& profile);

/// "Time on llvmpipe (software device)", or the title alone where there is no device.
QString titleOn(const QString& title, const DeviceInfo& device);

}  // namespace fusescope
