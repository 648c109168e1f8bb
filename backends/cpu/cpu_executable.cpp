#include "backends/cpu/cpu_executable.h"

#include <algorithm>
#include <chrono>
#include <cstring>
#include <functional>
#include <ranges>

#include "backends/cpu/addresses.h"
#include "backends/cpu/faults.h"
#include "model/kernel/ports.h"

namespace fusescope::cpu {

CpuExecutable::CpuExecutable(PlanPtr plan, std::vector<Launch> launches, PackedWeights weights,
                             std::shared_ptr<Arena> arena, const CompileOptions& options)
    : m_plan(std::move(plan)),
      m_schedule(*m_plan->schedule),
      m_launches(std::move(launches)),
      m_weights(std::move(weights)),
      m_arena(std::move(arena)),
      m_phases(m_schedule),
      m_patchOperands(m_phases.all.size()),
      m_team(m_plan->target.threads, {std::from_range, m_phases.all | std::views::transform(&Phase::tasks)},
             std::bind_front(&CpuExecutable::runTask, this)),
      m_mover(m_schedule, m_weights),
      m_faults(m_launches.size() * m_plan->target.threads),
      m_stripRunners(m_launches.size()),
      m_optimizes(options.optimize) {
  if (options.checks) m_checks.emplace(m_schedule);
  m_arena->growTo(m_schedule.arenaBytes + m_schedule.weightRoomBytes);
  for (const Pipeline& pipeline : m_schedule.pipelines) {
    const auto own = std::span(m_launches).subspan(pipeline.firstKernel, pipeline.windows.size() + 1);
    for (int thread = 0; thread < m_plan->target.threads; ++thread)
      m_stripRunners[pipeline.lastKernel()].emplace_back(m_schedule, pipeline, own);
  }
}

void CpuExecutable::bind(std::span<const Tensor> inputs) {
  kernel::requireInputs(m_schedule.program, inputs);
  m_inputs.assign(inputs.begin(), inputs.end());
  for (auto&& [number, launch] : std::views::enumerate(m_launches)) {
    launch.operands.clear();
    for (const Argument& argument : launch.arguments) {
      launch.operands.push_back(argument.kind == Argument::Kind::Panels ? panelsFor(number) : operandFor(argument));
    }
  }
  for (auto&& [phase, operands] : std::views::zip(m_phases.all, m_patchOperands)) {
    if (phase.patch && phase.kind == Phase::Kind::Tasks) operands = operandsInPatch(phase);
  }
  m_isBound = true;
}

Operand CpuExecutable::panelsFor(std::size_t kernel) const {
  const std::optional<std::int64_t> offset = m_schedule.kernels[kernel].weightOffset;
  if (!offset) return m_weights.panels[kernel];
  const std::byte* begin = m_arena->data() + m_schedule.arenaBytes + *offset;
  return {.data = begin, .begin = begin, .end = begin + m_weights.inFile[kernel].second};
}

// Kernels address whole tensors, so their pointers are moved back by where each window is.
std::vector<Operand> CpuExecutable::operandsInPatch(const Phase& phase) const {
  const Launch& launch = m_launches[phase.kernel];
  std::vector<Operand> operands = launch.operands;
  for (auto&& [argument, operand] : std::views::zip(launch.arguments, operands)) {
    if (argument.kind == Argument::Kind::Stage)
      operand.data -= phase.run->startOf(m_schedule.bufferOf(argument.stage), *phase.patch);
  }
  return operands;
}

Operand CpuExecutable::operandFor(const Argument& argument) const {
  const Buffer& buffer = m_schedule.buffers[m_schedule.bufferOf(argument.stage)];
  if (buffer.home == Buffer::Home::Window) return {};  // a StripRunner knows where it is
  const std::byte* begin = m_arena->data() + buffer.offset;
  if (const auto& constant = m_schedule.program.stages[buffer.stage].constant) {
    begin = constant->bytes().data();
  } else if (buffer.home == Buffer::Home::Input) {
    begin = m_inputs[inputPlaceOf(m_schedule, buffer)].bytes().data();
  }
  return {.data = begin + offsetInBuffer(m_schedule, argument), .begin = begin, .end = begin + buffer.bytes};
}

void CpuExecutable::runTask(std::size_t number, std::int64_t task, int thread) {
  const Phase& phase = m_phases.all[number];
  if (phase.kind == Phase::Kind::Slides) {
    const PatchRun::Slide& slide = phase.patch->slides[task];
    std::byte* window = m_arena->data() + m_schedule.buffers[phase.run->windows[task]].offset;
    if (slide.keptBytes > 0) std::memmove(window, window + slide.shift, slide.keptBytes);
    return;
  }
  const Kernel& kernel = m_schedule.kernels[phase.kernel];
  std::byte* scratch = m_arena->data() + kernel.scratchOffset + (thread * kernel.scratchStride);
  const auto faults = std::span(m_faults).subspan(thread * m_launches.size(), phase.kernel + 1);
  if (phase.kind == Phase::Kind::Strips) {
    m_stripRunners[phase.kernel][thread].run(task, scratch, faults);
    return;
  }
  const Launch& launch = m_launches[phase.kernel];
  (*launch.entry)((phase.patch ? m_patchOperands[number] : launch.operands).data(), phase.firstTask + task, scratch,
                  &faults.back());
}

std::size_t CpuExecutable::endOfStretch(std::size_t first, std::size_t stop) const {
  const auto isInSameSpan = [&](std::size_t kernel) { return m_phases.before[kernel] == m_phases.before[first]; };
  std::size_t end = first + 1;
  if (m_launches[first].library) return end;
  while (end < stop && (m_checks ? isInSameSpan(end) : !m_launches[end].library && !m_mover.actsBefore(end))) ++end;
  return end;
}

void CpuExecutable::throwAnyFault(std::size_t number) {
  for (const Fault fault : m_faults | std::views::drop(number) | std::views::stride(m_launches.size())) {
    if (fault.kind == Fault::Kind::None) continue;
    std::ranges::fill(m_faults, Fault());
    throw explainFault(*m_plan, m_schedule.kernels[number], m_launches[number], fault);
  }
}

void CpuExecutable::runKernels(std::size_t begin, std::size_t stop, std::span<double> clusterMilliseconds) {
  using Clock = ThreadTeam::Clock;
  if (!m_isBound) throw internalError("the inputs are not bound");
  const bool timed = !clusterMilliseconds.empty();
  Clock::time_point before = Clock::now();
  const auto charge = [&](std::size_t number, Clock::time_point end) {
    if (!timed || end <= before) return;
    const auto time = std::chrono::duration<double, std::milli>(end - std::exchange(before, end));
    clusterMilliseconds[m_schedule.kernels[number].cluster] += time.count();
  };

  for (std::size_t first = begin, end = 0; first < stop; first = end) {
    end = endOfStretch(first, stop);
    if (m_mover.actsBefore(first)) {
      m_mover.moveBefore(first, m_arena->data());
      before = Clock::now();
    }
    if (m_checks) m_checks->before({static_cast<int>(first), static_cast<int>(end) - 1}, m_launches);
    if (Launch& launch = m_launches[first]; launch.library) {
      launch.library(launch.operands);
      if (timed) launch.libraryStint = {before, Clock::now()};
      charge(first, launch.libraryStint.end);
      continue;
    }
    m_team.run(m_phases.before[first], m_phases.before[end], timed);
    for (std::size_t number = first; number < end; ++number) throwAnyFault(number);
    for (std::size_t phase = m_phases.before[first]; timed && phase < m_phases.before[end]; ++phase)
      charge(m_phases.all[phase].kernel, m_team.endOf(phase));
  }
}

void CpuExecutable::run() { runKernels(0, m_launches.size(), {}); }

void CpuExecutable::runTimed(std::span<double> clusterMilliseconds) {
  std::ranges::fill(clusterMilliseconds, 0.0);
  m_start = ThreadTeam::Clock::now();
  runKernels(0, m_launches.size(), clusterMilliseconds);
}

std::vector<Tensor> CpuExecutable::outputs() const {
  return kernel::leavingTensors(m_schedule.program, [&](StageId id) { return operandFor({.stage = id}).data; });
}

}  // namespace fusescope::cpu
