#include "backends/vulkan/legs.h"

namespace fusescope::vulkan {

std::vector<Leg> planLegs(const Schedule& schedule, const std::vector<bool>& onDevice) {
  enum class Holder : std::uint8_t { Neither, Host, Device, Both };
  std::vector<Holder> holders;
  holders.reserve(schedule.buffers.size());
  for (const Buffer& buffer : schedule.buffers) {
    const bool isWeight = buffer.home == Buffer::Home::Constant;
    holders.push_back(isWeight ? Holder::Both : Holder::Neither);
    if (buffer.home == Buffer::Home::Input) holders.back() = Holder::Host;
  }
  std::vector<Leg> legs(1);
  const auto fetch = [&](StageId stage, Holder to) {
    const int buffer = schedule.placements[stage].buffer;
    if (holders[buffer] != (to == Holder::Host ? Holder::Device : Holder::Host)) return;
    holders[buffer] = Holder::Both;
    if (schedule.buffers[buffer].bytes > 0)
      (to == Holder::Host ? legs.back().downloads : legs.back().uploads).push_back(buffer);
  };

  for (std::size_t number = 0; number < schedule.kernels.size(); ++number) {
    const Holder side = onDevice[number] ? Holder::Device : Holder::Host;
    if (side == Holder::Device && legs.back().cpuEnd > legs.back().end) legs.push_back({.first = number});
    if (side == Holder::Device) legs.back().end = number + 1;
    legs.back().cpuEnd = number + 1;
    for (const StageId stage : schedule.kernels[number].reads()) fetch(stage, side);
    for (const StageId stage : schedule.kernels[number].writes) {
      fetch(stage, side);  // the other parts of a Concat
      holders[schedule.placements[stage].buffer] = side;
    }
  }
  for (const StageId output : schedule.program.outputs) fetch(output, Holder::Host);
  return legs;
}

}  // namespace fusescope::vulkan
