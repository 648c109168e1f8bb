#include "backends/cpu/shipping/run_list.h"

#include <algorithm>
#include <map>
#include <ranges>

#include "backends/cpu/packing.h"
#include "backends/cpu/phases.h"

namespace fusescope::cpu {
namespace {

class RunLister {
  using Place = RunList::Place;
  using Step = RunList::Step;
  /// By buffer: where the whole of it would begin, for those that exist only as a window.
  using Windows = std::map<int, Place>;

 public:
  RunLister(const Schedule& schedule, std::span<const CompiledKernel> kernels, WeightsFile& weights)
      : m_schedule(schedule), m_kernels(kernels), m_packed(WeightPacker().pack(schedule)), m_weights(weights) {}

  RunList::Phase listed(const Phase& phase) {
    const Kernel& kernel = m_schedule.kernels[phase.kernel];
    RunList::Phase result{phase.tasks, kernel.scratchOffset, kernel.scratchStride};
    switch (phase.kind) {
      case Phase::Kind::Tasks: result.step = stepOf(phase.kernel, phase.firstTask, windowsInPatch(phase)); break;
      case Phase::Kind::Strips: result.strips = stripsOf(*m_schedule.pipelineOf(phase.kernel)); break;
      case Phase::Kind::Slides:
        for (const auto& [buffer, slide] : std::views::zip(phase.run->windows, phase.patch->slides))
          addSlide(result.strips.emplace_back(), startOf(buffer), slide.shift, slide.keptBytes);
    }
    return result;
  }

  Place placeOf(const Argument& argument, const Windows& windows = {}) {
    const Placement& placement = m_schedule.placements[argument.stage];
    Place place = windows.contains(placement.buffer) ? windows.at(placement.buffer) : startOf(placement.buffer);
    place.offset += (placement.offset + argument.offset) * byteSize(m_schedule.program.stages[argument.stage].type);
    return place;
  }

 private:
  Place startOf(int id) {
    const Buffer& buffer = m_schedule.buffers[id];
    const kernel::Program& program = m_schedule.program;
    if (const auto& constant = program.stages[buffer.stage].constant) return amongWeights(constant->bytes());
    if (buffer.home != Buffer::Home::Input) return {Place::arena, buffer.offset};
    const auto input = std::ranges::find(program.inputs, buffer.stage) - program.inputs.begin();
    return {Place::firstInput + static_cast<int>(input), 0};
  }

  Place amongWeights(std::span<const std::byte> bytes) {
    const auto [entry, isNew] = m_weightOffsets.try_emplace({bytes.data(), bytes.size()});
    if (isNew) entry->second = m_weights.add(bytes);
    return {Place::weights, entry->second};
  }

  Step stepOf(int kernel, std::int64_t task, const Windows& windows) {
    const Operand& panels = m_packed.panels[kernel];
    Step step{.kernel = m_kernels[kernel].symbol, .number = task};
    for (const Argument& argument : m_kernels[kernel].arguments) {
      const bool isPacked = argument.kind == Argument::Kind::Panels;
      step.places.push_back(isPacked ? amongWeights({panels.begin, panels.end}) : placeOf(argument, windows));
    }
    return step;
  }

  static void addSlide(std::vector<Step>& steps, Place window, std::int64_t shift, std::int64_t keptBytes) {
    if (keptBytes > 0) steps.push_back({"", {window, {window.space, window.offset + shift}}, keptBytes});
  }

  [[nodiscard]] Windows windowsInPatch(const Phase& phase) const {
    Windows windows;
    if (!phase.patch) return windows;
    for (const auto& [buffer, slide] : std::views::zip(phase.run->windows, phase.patch->slides))
      windows[buffer] = {Place::arena, m_schedule.buffers[buffer].offset - slide.start};
    return windows;
  }

  std::vector<std::vector<Step>> stripsOf(const Pipeline& pipeline) {
    std::vector<std::vector<Step>> strips;
    Windows windows;
    for (const Pipeline::Window& window : pipeline.windows)
      windows[window.buffer] = {Place::scratch, window.scratchOffset};
    for (const std::vector<Pipeline::Step>& strip : pipeline.strips) {
      std::vector<Step>& steps = strips.emplace_back();
      for (const Pipeline::Step& step : strip) {
        if (step.kernel < std::ssize(pipeline.windows)) {
          const Pipeline::Window& window = pipeline.windows[step.kernel];
          std::int64_t& origin = windows[window.buffer].offset;
          const std::int64_t before = std::exchange(origin, window.scratchOffset - step.start);
          addSlide(steps, {Place::scratch, window.scratchOffset}, before - origin, step.keptBytes);
        }
        steps.push_back(stepOf(pipeline.firstKernel + step.kernel, step.task, windows));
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
  for (const StageId output : schedule.program.outputs)
    list.outputs.push_back(lister.placeOf({.stage = output}).offset);
  return list;
}

}  // namespace fusescope::cpu
