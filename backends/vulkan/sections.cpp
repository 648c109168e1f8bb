#include "backends/vulkan/sections.h"

#include <ranges>

#include "backends/transfers.h"
#include "model/text.h"

namespace fusescope::vulkan {
namespace {

class SectionWriter {
 public:
  SectionWriter(const Schedule& schedule, const DeviceKernels& kernels, const Staging& staging)
      : m_schedule(schedule), m_kernels(kernels), m_staging(staging) {}

  std::vector<Section> write(const Leg& leg) && {
    m_sections.push_back(crossing(leg.uploads, true, leg.first));
    Section download = crossing(leg.downloads, false, std::max<std::size_t>(leg.end, 1) - 1);
    auto move = leg.moves.begin();
    for (std::size_t number = leg.first; number < leg.end; ++number) {
      for (; move != leg.moves.end() && std::cmp_equal(move->start, number); ++move) addMove(*move);
      addKernel(static_cast<int>(number));
      if (const auto& fault = m_kernels.launches[number].fault) {
        m_sections[0].commands.emplace_back(Clear{*fault});
        download.commands.emplace_back(Copy{*fault, staged(m_staging.faults.at(number), fault->bytes)});
      }
    }
    for (; move != leg.moves.end(); ++move) addMove(*move);
    m_sections.push_back(std::move(download));
    return std::move(m_sections);
  }

 private:
  using Kind = TimeSpan::Kind;

  [[nodiscard]] Range onDevice(int buffer) const {
    return {m_kernels.arena.get(), m_kernels.offsets[buffer], m_schedule.buffers[buffer].bytes};
  }
  [[nodiscard]] Range staged(std::int64_t offset, std::int64_t bytes) const {
    return {m_staging.memory.get(), offset, bytes};
  }

  [[nodiscard]] Section crossing(const std::vector<int>& buffers, bool isUpload, std::size_t kernel) const {
    constexpr std::size_t mostNamed = 4;
    const int cluster = m_schedule.kernels[kernel].cluster;
    Section section{isUpload ? Kind::Upload : Kind::Download, cluster, {}, {.isUpload = isUpload, .cluster = cluster}};
    for (const int buffer : buffers) {
      const Range there = onDevice(buffer);
      const Range here = staged(m_staging.buffers.at(buffer), there.bytes);
      section.commands.emplace_back(isUpload ? Copy{here, there} : Copy{there, here});
      section.transfer.bytes += there.bytes;
    }
    section.transfer.tensors = joined(buffers | std::views::take(mostNamed), ", ",
                                      [&](int buffer) { return tensorNameOf(m_schedule, buffer); });
    if (buffers.size() > mostNamed) section.transfer.tensors += formatted(" and {} more", buffers.size() - mostNamed);
    return section;
  }

  std::vector<Command>& commandsOf(int kernel) {
    const int cluster = m_schedule.kernels[kernel].cluster;
    if (m_sections.back().kind != Kind::Cluster || m_sections.back().cluster != cluster)
      m_sections.push_back({Kind::Cluster, cluster});
    return m_sections.back().commands;
  }

  /// A copy that no barrier parts from the next dispatch may run beside it.
  void addMove(const Move& move) {
    if (move.kind == Move::Kind::Poison) {
      Range range = onDevice(move.subject);
      range.bytes = kernel::roundUp(range.bytes, sizeof(std::uint32_t));
      commandsOf(move.start - 1).emplace_back(Clear{range, UINT32_MAX});
      return;
    }
    std::vector<Command> copies;
    if (move.kind == Move::Kind::FetchWeights) {
      if (!m_kernels.onDevice[move.subject]) return;
      copies.append_range(m_kernels.launches[move.subject].fetches);
    } else {
      const Range there = onDevice(move.subject);
      const Range here = staged(m_staging.swapOffset + move.storeOffset, there.bytes);
      copies.emplace_back(move.kind == Move::Kind::SwapIn ? Copy{here, there} : Copy{there, here});
    }
    const Transfer transfer = transferOf(m_schedule, move);
    m_sections.push_back(
        {transfer.isUpload ? Kind::Upload : Kind::Download, transfer.cluster, std::move(copies), transfer});
  }

  void addKernel(int number) {
    const PatchRun* run = m_schedule.patchRunOf(number);
    std::vector<Command>& commands = commandsOf(number);
    if (!run) commands.append_range(m_kernels.launches[number].dispatches);
    if (!run || number != run->firstKernel) return;
    for (const auto& [place, patch] : std::views::enumerate(run->patches)) {
      for (const auto& [window, slide] : std::views::zip(run->windows, patch.slides))
        addSlide(onDevice(window), slide, commands);
      for (int kernel = run->firstKernel; kernel <= run->lastKernel; ++kernel) {
        const Dispatch& dispatch = m_kernels.launches[kernel].dispatches[place];
        if (dispatch.workgroups > 0) commands.emplace_back(dispatch);
      }
    }
  }

  /// In pieces, as a copy may not overlap itself.
  static void addSlide(const Range& window, const PatchRun::Slide& slide, std::vector<Command>& commands) {
    for (std::int64_t done = 0; done < slide.keptBytes; done += slide.shift) {
      const std::int64_t bytes = std::min(slide.shift, slide.keptBytes - done);
      commands.emplace_back(Copy{{window.memory, window.offset + slide.shift + done, bytes},
                                 {window.memory, window.offset + done, bytes}});
    }
  }

  const Schedule& m_schedule;
  const DeviceKernels& m_kernels;
  const Staging& m_staging;
  std::vector<Section> m_sections;
};

}  // namespace

Staging placeStaging(const Schedule& schedule, const DeviceKernels& kernels, std::span<const Leg> legs,
                     ModelMemory& memory) {
  Staging staging;
  std::int64_t used = 0;
  const auto take = [&](std::int64_t bytes) {
    return std::exchange(used, used + kernel::roundUp(bytes, memoryAlignment));
  };
  for (const Leg& leg : legs) {
    for (const std::vector<int>* buffers : {&leg.uploads, &leg.downloads}) {
      for (const int buffer : *buffers) {
        if (!staging.buffers.contains(buffer)) staging.buffers[buffer] = take(schedule.buffers[buffer].bytes);
      }
    }
    for (std::size_t number = leg.first; number < leg.end; ++number) {
      if (const auto& fault = kernels.launches[number].fault) staging.faults[number] = take(fault->bytes);
    }
  }
  staging.swapOffset = take(schedule.swapBytes);
  staging.memory = memory.atLeast(used, Device::Use::Staging);
  return staging;
}

std::vector<Section> sectionsOf(const Schedule& schedule, const DeviceKernels& kernels, const Staging& staging,
                                const Leg& leg) {
  if (leg.first == leg.end && leg.moves.empty()) return {};
  return SectionWriter(schedule, kernels, staging).write(leg);
}

}  // namespace fusescope::vulkan
