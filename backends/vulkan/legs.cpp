#include "backends/vulkan/legs.h"

#include <utility>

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
  const auto fetch = [&](int buffer, Holder to) {
    if (holders[buffer] != (to == Holder::Host ? Holder::Device : Holder::Host)) return;
    holders[buffer] = Holder::Both;
    if (schedule.buffers[buffer].bytes > 0)
      (to == Holder::Host ? legs.back().downloads : legs.back().uploads).push_back(buffer);
  };

  const auto beOnDevice = [&](std::size_t number) {
    if (legs.back().cpuEnd > legs.back().end) legs.push_back({.first = number, .end = number, .cpuEnd = number});
  };

  auto move = schedule.moves.begin();
  for (std::size_t number = 0; number < schedule.kernels.size(); ++number) {
    for (; move != schedule.moves.end() && std::cmp_equal(move->start, number); ++move) {
      beOnDevice(number);
      if (move->kind == Move::Kind::SwapOut) fetch(move->subject, Holder::Device);
      if (move->kind == Move::Kind::SwapIn) holders[move->subject] = Holder::Device;
      legs.back().moves = {move - std::ssize(legs.back().moves), move + 1};
    }
    const Holder side = onDevice[number] ? Holder::Device : Holder::Host;
    if (side == Holder::Device) {
      beOnDevice(number);
      legs.back().end = number + 1;
    }
    legs.back().cpuEnd = number + 1;
    for (const StageId stage : schedule.kernels[number].reads()) fetch(schedule.bufferOf(stage), side);
    for (const StageId stage : schedule.kernels[number].writes) {
      fetch(schedule.bufferOf(stage), side);  // the other parts of a Concat
      holders[schedule.placements[stage].buffer] = side;
    }
  }
  for (const StageId output : schedule.program.outputs) fetch(schedule.bufferOf(output), Holder::Host);
  return legs;
}

}  // namespace fusescope::vulkan
