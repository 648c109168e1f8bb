#pragma once

// What the figures mean, said once for every panel that shows them.

namespace fusescope::ui::wording {

inline constexpr auto clusterTime = "The median of the instrumented runs";
inline constexpr auto ownBytes = "The cluster's own results, tiles and scratch";
inline constexpr auto liveBytes = "All activations that are alive while the cluster runs, its own included";
inline constexpr auto macs = "Multiply-accumulates of convolutions, matrix products and recurrences";
inline constexpr auto countedMacs = "Multiply-accumulates, by count. An open dimension counts as 1.";
inline constexpr auto rate = "Two operations for each multiply-accumulate, over the measured time";
inline constexpr auto relativeError = "The largest difference from the reference, as a share of its largest value";
inline constexpr auto addedError = "The relative error of the node alone, when it is fed exact inputs";
inline constexpr auto headroom = "How many times larger its values could be before they overflow fp16";
inline constexpr auto upload = "From host memory to the device, staging included";
inline constexpr auto download = "From the device to host memory, staging included";
inline constexpr auto host = "In neither clusters nor transfers: submitting, and waking up";
inline constexpr auto outdated = "The Recipe has changed since this was measured.";
inline constexpr auto softwareDevice = "A software device runs on the CPU, so its times say nothing of a GPU.";

}  // namespace fusescope::ui::wording
