#include "backends/cpu/shipping/run_list.h"

#include <functional>
#include <map>
#include <ranges>

#include "backends/cpu/addresses.h"
#include "backends/cpu/packing.h"
#include "backends/cpu/phases.h"

namespace fusescope::cpu {
namespace {

class RunLister {
  using Place = RunList::Place;
  using Step = RunList::Step;

 public:
  RunLister(const Schedule& schedule, std::span<const CompiledKernel> kernels, WeightsFile& weights)
      : m_schedule(schedule), m_kernels(kernels), m_packed(WeightPacker().pack(schedule)), m_weights(weights) {}

  RunList::Phase listed(const Phase& phase) {
    const Kernel& kernel = m_schedule.kernels[phase.kernel];
    RunList::Phase result{phase.tasks, kernel.scratchOffset, kernel.scratchStride};
    switch (phase.kind) {
      case Phase::Kind::Tasks:
        result.step = stepOf(phase.kernel, phase.firstTask, [&](int buffer) {
          Place origin = startOf(buffer);
          if (phase.patch) origin.offset -= phase.run->startOf(buffer, *phase.patch);
          return origin;
        });
        break;
      case Phase::Kind::Strips: result.strips = stripsOf(*m_schedule.pipelineOf(phase.kernel)); break;
      case Phase::Kind::Slides:
        for (const auto& [buffer, slide] : std::views::zip(phase.run->windows, phase.patch->slides)) {
          const std::int64_t window = m_schedule.buffers[buffer].offset;
          addMove(result.strips.emplace_back(), Place::arena, {window, window + slide.shift, slide.keptBytes});
        }
    }
    return result;
  }

  /// In the arena.
  std::int64_t offsetOfOutput(StageId output) {
    return startOf(m_schedule.bufferOf(output)).offset + offsetInBuffer(m_schedule, {.stage = output});
  }

 private:
  Place startOf(int id) {
    const Buffer& buffer = m_schedule.buffers[id];
    if (const auto& constant = m_schedule.program.stages[buffer.stage].constant) return amongWeights(constant->bytes());
    if (buffer.home != Buffer::Home::Input) return {Place::arena, buffer.offset};
    return {Place::firstInput + static_cast<int>(inputPlaceOf(m_schedule, buffer)), 0};
  }

  Place amongWeights(std::span<const std::byte> bytes) {
    const auto [entry, isNew] = m_weightOffsets.try_emplace({bytes.data(), bytes.size()});
    if (isNew) entry->second = m_weights.add(bytes);
    return {Place::weights, entry->second};
  }

  /// `originOf` says where the whole of a buffer begins, or would begin if it were more than a window.
  Step stepOf(int kernel, std::int64_t task, const std::function<Place(int)>& originOf) {
    const Operand& panels = m_packed.panels[kernel];
    Step step{.kernel = m_kernels[kernel].symbol, .number = task};
    for (const Argument& argument : m_kernels[kernel].arguments) {
      if (argument.kind == Argument::Kind::Panels) {
        step.places.push_back(amongWeights({panels.begin, panels.end}));
      } else {
        const Place origin = originOf(m_schedule.bufferOf(argument.stage));
        step.places.push_back({origin.space, origin.offset + offsetInBuffer(m_schedule, argument)});
      }
    }
    return step;
  }

  static void addMove(std::vector<Step>& steps, int space, const SlidingWindows::Kept& kept) {
    if (kept.bytes > 0) steps.push_back({"", {{space, kept.to}, {space, kept.from}}, kept.bytes});
  }

  std::vector<std::vector<Step>> stripsOf(const Pipeline& pipeline) {
    SlidingWindows windows(pipeline);
    const auto originOf = [&](int buffer) {
      const int window = windows.windowOf(buffer);
      return window == none ? startOf(buffer) : Place{Place::scratch, windows.originOf(window)};
    };
    std::vector<std::vector<Step>> strips;
    for (const std::vector<Pipeline::Step>& strip : pipeline.strips) {
      std::vector<Step>& steps = strips.emplace_back();
      for (const Pipeline::Step& step : strip) {
        addMove(steps, Place::scratch, windows.slideFor(step));
        steps.push_back(stepOf(pipeline.firstKernel + step.kernel, step.task, originOf));
      }
    }
    return strips;
  }

  const Schedule& m_schedule;
  std::span<const CompiledKernel> m_kernels;
  PackedWeights m_packed;
  WeightsFile& m_weights;
  std::map<std::pair<const std::byte*, std::size_t>, std::int64_t> m_weightOffsets;
};

}  // namespace

RunList runListOf(const Schedule& schedule, std::span<const CompiledKernel> kernels, WeightsFile& weights) {
  if (!schedule.moves.empty()) throw internalError("a compiled library cannot move tensors between its kernels");
  RunLister lister(schedule, kernels, weights);
  RunList list;
  for (const Phase& phase : Phases(schedule).all) {
    if (phase.tasks > 0) list.phases.push_back(lister.listed(phase));
  }
  for (const StageId output : schedule.program.outputs) list.outputs.push_back(lister.offsetOfOutput(output));
  return list;
}

}  // namespace fusescope::cpu
