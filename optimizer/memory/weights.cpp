#include "optimizer/memory/weights.h"

#include <algorithm>
#include <map>
#include <ranges>
#include <set>

#include "model/kernel/traversal.h"
#include "optimizer/dfp/panels.h"
#include "optimizer/dfp/winograd.h"
#include "optimizer/memory/passes.h"

namespace fusescope::memory {
namespace {

/// A constant's buffer and, if it is packed, how: kernels with equal keys share the bytes.
using WeightKey = Extents;
using Weights = std::map<WeightKey, std::int64_t>;

/// What one kernel needs.
struct KernelWeights {
  Weights streamable;
  Weights fixed;
  std::int64_t streamableBytes = 0;
};

std::int64_t sumOf(const Weights& weights) {
  return std::ranges::fold_left(weights | std::views::values, 0L, std::plus());
}

/// On the CPU only panels can be streamed. The other constants are read where they lie.
KernelWeights weightsOf(const Schedule& schedule, const Kernel& launch) {
  KernelWeights found;
  const auto* work = std::get_if<Contraction>(&launch.work);
  if (launch.tasks == 0) return found;
  if (work && work->packedAhead) {
    WeightKey key{work->tileColumns, work->winograd ? work->winograd->size : 1};
    for (const kernel::Expr& load : loadsOf(work->right))
      key.append_range(Extents{schedule.bufferOf(load->stage), schedule.addressOf(load).constant()});
    found.streamable[key] = kernel::roundUp(packedBytesOf(launch), memoryAlignment);
  }
  for (const StageId stage : launch.readsUnpacked()) {
    const Buffer& buffer = schedule.buffers[schedule.bufferOf(stage)];
    if (buffer.home != Buffer::Home::Constant) continue;
    (work && launch.onGpu ? found.streamable : found.fixed)[{schedule.bufferOf(stage)}] =
        kernel::roundUp(std::max<std::int64_t>(buffer.bytes, 1), memoryAlignment);
  }
  found.streamableBytes = sumOf(found.streamable);
  return found;
}

class WeightStreamer {
 public:
  explicit WeightStreamer(const Schedule& schedule) : m_spans(schedule.spans()) {
    for (const Kernel& launch : schedule.kernels) m_kernels.push_back(weightsOf(schedule, launch));
  }

  /// Kernels are streamed if they have at most `threshold` bytes, so those that share weights go together.
  struct Choice {
    std::int64_t threshold = 0;
    std::int64_t slotBytes = 0;
    int slots = 1;
    std::int64_t resident = 0;
  };

  [[nodiscard]] WeightBytes bytesWith(const std::function<bool(std::size_t)>& isStreamed) const {
    Weights resident;
    Weights streamed;
    for (const auto& [number, weights] : std::views::enumerate(m_kernels)) {
      resident.insert_range(weights.fixed);
      (isStreamed(number) ? streamed : resident).insert_range(weights.streamable);
    }
    return {sumOf(resident), sumOf(streamed)};
  }

  /// The first that fits, or else the least.
  [[nodiscard]] Choice choose(std::int64_t limit, int slots) const {
    std::set<std::int64_t> thresholds{0};
    for (const KernelWeights& weights : m_kernels) thresholds.insert(weights.streamableBytes);
    Choice best{.resident = INT64_MAX};
    for (const std::int64_t threshold : thresholds) {
      Choice choice{.threshold = threshold, .slots = slots};
      for (const KernelSpan span : m_spans) choice.slotBytes = std::max(choice.slotBytes, bytesIn(span, threshold));
      choice.resident = bytesWith([&](std::size_t number) { return streamedBytes(number, threshold) > 0; }).resident +
                        (slots * choice.slotBytes);
      if (choice.resident < best.resident) best = choice;
      if (best.resident <= limit) break;
    }
    return best;
  }

  void apply(const Choice& choice, Schedule& schedule) const {
    schedule.weightRoomBytes = choice.slots * choice.slotBytes;
    int turn = 0;
    for (const auto& [place, span] : std::views::enumerate(m_spans)) {
      if (bytesIn(span, choice.threshold) == 0) continue;
      std::int64_t offset = (turn++ % choice.slots) * choice.slotBytes;
      const int start = choice.slots > 1 && place > 0 ? m_spans[place - 1].first : span.first;
      for (int number = span.first; number <= span.last; ++number) {
        const std::int64_t bytes = streamedBytes(number, choice.threshold);
        if (bytes == 0) continue;
        schedule.kernels[number].weightOffset = std::exchange(offset, offset + bytes);
        addMove(schedule, {.kind = Move::Kind::FetchWeights, .subject = number, .start = start, .finish = span.first});
      }
    }
  }

 private:
  [[nodiscard]] std::int64_t streamedBytes(std::size_t number, std::int64_t threshold) const {
    return m_kernels[number].streamableBytes <= threshold ? m_kernels[number].streamableBytes : 0;
  }

  [[nodiscard]] std::int64_t bytesIn(KernelSpan span, std::int64_t threshold) const {
    std::int64_t bytes = 0;
    for (int number = span.first; number <= span.last; ++number) bytes += streamedBytes(number, threshold);
    return bytes;
  }

  std::vector<KernelSpan> m_spans;
  std::vector<KernelWeights> m_kernels;
};

}  // namespace

std::int64_t packedBytesOf(const Kernel& launch) {
  const auto& work = std::get<Contraction>(launch.work);
  const std::int64_t panels = work.batch.extent * work.panels();
  if (launch.onGpu) return panels * byteSize(work.right->type, work.tileColumns * work.depthSize());
  return panels * (work.winograd ? dfp::winogradPanelBytes(work) : dfp::Panel(work).packedBytes);
}

std::int64_t streamableBytesOf(const Schedule& schedule, const Kernel& launch) {
  return weightsOf(schedule, launch).streamableBytes;
}

WeightBytes weightBytesIn(const Schedule& schedule) {
  WeightBytes bytes = WeightStreamer(schedule).bytesWith(
      [&](std::size_t number) { return schedule.kernels[number].weightOffset.has_value(); });
  bytes.resident += schedule.weightRoomBytes;
  return bytes;
}

std::int64_t leastResidentWeights(const Schedule& schedule) { return WeightStreamer(schedule).choose(0, 1).resident; }

void streamWeights(Schedule& schedule, std::int64_t limit, bool overlaps) {
  const WeightStreamer streamer(schedule);
  WeightStreamer::Choice choice = streamer.choose(limit, overlaps ? 2 : 1);
  if (overlaps && limit > 0 && choice.resident > limit) choice = streamer.choose(limit, 1);
  streamer.apply(choice, schedule);
}

}  // namespace fusescope::memory
