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

  struct Choice {
    std::vector<bool> isStreamed;  ///< by kernel
    std::int64_t slotBytes = 0;
    int slots = 1;
    std::int64_t resident = INT64_MAX;
  };

  [[nodiscard]] WeightBytes bytesWith(const std::vector<bool>& isStreamed) const {
    Weights resident;
    Weights streamed;
    for (const auto& [number, weights] : std::views::enumerate(m_kernels)) {
      resident.insert_range(weights.fixed);
      (isStreamed[number] ? streamed : resident).insert_range(weights.streamable);
    }
    return {sumOf(resident), sumOf(streamed)};
  }

  /// Streams all up to the least size that gets within the limit, which keeps the room small, and then spares some.
  [[nodiscard]] Choice choose(std::int64_t limit, int slots) const {
    std::set<std::int64_t> sizes{0};
    for (const KernelWeights& weights : m_kernels) sizes.insert(weights.streamableBytes);
    Choice best;
    for (const std::int64_t most : sizes) {
      Choice choice{.slots = slots};
      for (const KernelWeights& weights : m_kernels)
        choice.isStreamed.push_back(weights.streamableBytes > 0 && weights.streamableBytes <= most);
      for (const KernelSpan span : m_spans) choice.slotBytes = std::max(choice.slotBytes, bytesIn(span, choice));
      choice.resident = bytesWith(choice.isStreamed).resident + (slots * choice.slotBytes);
      if (choice.resident < best.resident) best = choice;
      if (best.resident <= limit) break;
    }
    spare(limit, best);
    return best;
  }

  void apply(const Choice& choice, Schedule& schedule) const {
    schedule.weightRoomBytes = choice.slots * choice.slotBytes;
    int turn = 0;
    for (const auto& [place, span] : std::views::enumerate(m_spans)) {
      if (bytesIn(span, choice) == 0) continue;
      std::int64_t offset = (turn++ % choice.slots) * choice.slotBytes;
      const int start = choice.slots > 1 && place > 0 ? m_spans[place - 1].first : span.first;
      for (int number = span.first; number <= span.last; ++number) {
        const std::int64_t bytes = bytesIn({number, number}, choice);
        if (bytes == 0) continue;
        schedule.kernels[number].weightOffset = std::exchange(offset, offset + bytes);
        addMove(schedule, {.kind = Move::Kind::FetchWeights, .subject = number, .start = start, .finish = span.first});
      }
    }
  }

 private:
  /// Keeps weights after all, while there is room. Kernels that share them go together.
  void spare(std::int64_t limit, Choice& choice) const {
    std::set<Weights> spared;
    for (auto&& [weights, isStreamed] : std::views::zip(m_kernels, choice.isStreamed)) {
      if (isStreamed && choice.resident + weights.streamableBytes <= limit && spared.insert(weights.streamable).second)
        choice.resident += weights.streamableBytes;
      if (spared.contains(weights.streamable)) isStreamed = false;
    }
  }

  [[nodiscard]] std::int64_t bytesIn(KernelSpan span, const Choice& choice) const {
    std::int64_t bytes = 0;
    for (int number = span.first; number <= span.last; ++number)
      bytes += choice.isStreamed[number] ? m_kernels[number].streamableBytes : 0;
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
  const auto hasRoom = [](const Kernel& launch) { return launch.weightOffset.has_value(); };
  const std::vector<bool> isStreamed(std::from_range, schedule.kernels | std::views::transform(hasRoom));
  WeightBytes bytes = WeightStreamer(schedule).bytesWith(isStreamed);
  bytes.resident += schedule.weightRoomBytes;
  return bytes;
}

std::int64_t leastResidentWeights(const Schedule& schedule) { return WeightStreamer(schedule).choose(0, 1).resident; }

void streamAllThatHelps(Schedule& schedule, bool overlaps) {
  const WeightStreamer streamer(schedule);
  streamer.apply(streamer.choose(0, overlaps ? 2 : 1), schedule);
}

void streamWeights(Schedule& schedule, std::int64_t limit, bool overlaps) {
  const WeightStreamer streamer(schedule);
  WeightStreamer::Choice choice = streamer.choose(limit, overlaps ? 2 : 1);
  if (overlaps && choice.resident > limit) choice = streamer.choose(limit, 1);
  streamer.apply(choice, schedule);
}

}  // namespace fusescope::memory
