#include "backends/cpu/cpu_executable.h"

#include <algorithm>
#include <chrono>
#include <functional>
#include <ranges>

#include "backends/cpu/faults.h"
#include "backends/inputs.h"
#include "model/kernel/ports.h"

namespace fusescope::cpu {

namespace {

bool writesWindow(const Schedule& schedule, std::size_t kernel) {
  return schedule.buffers[schedule.placements[schedule.kernels[kernel].writes[0]].buffer].home == Buffer::Home::Window;
}

std::vector<std::int64_t> generatedTasks(const Schedule& schedule) {
  std::vector<std::int64_t> tasks;
  tasks.reserve(schedule.kernels.size());
  for (const Kernel& kernel : schedule.kernels)
    tasks.push_back(std::holds_alternative<kernel::HeavyOp>(kernel.work) ? 0 : kernel.tasks);
  for (const Pipeline& pipeline : schedule.pipelines) {
    std::fill_n(tasks.begin() + pipeline.firstKernel, pipeline.windows.size(), 0);
    tasks[pipeline.lastKernel()] = std::ssize(pipeline.strips);
  }
  return tasks;
}

}  // namespace

CpuExecutable::CpuExecutable(PlanPtr plan, std::vector<Launch> launches, PackedWeights weights,
                             std::shared_ptr<Arena> arena, const CompileOptions& options)
    : m_plan(std::move(plan)),
      m_schedule(*m_plan->schedule),
      m_launches(std::move(launches)),
      m_weights(std::move(weights)),
      m_arena(std::move(arena)),
      m_team(m_plan->target.threads, generatedTasks(m_schedule), std::bind_front(&CpuExecutable::runTask, this)),
      m_faults(m_launches.size() * m_plan->target.threads),
      m_stripRunners(m_launches.size()),
      m_optimizes(options.optimize),
      m_checks(options.checks),
      m_intact(m_schedule.buffers.size()) {
  m_arena->growTo(m_plan->activationBytes);
  for (const Pipeline& pipeline : m_schedule.pipelines) {
    const auto own = std::span(m_launches).subspan(pipeline.firstKernel, pipeline.windows.size() + 1);
    for (int thread = 0; thread < m_plan->target.threads; ++thread)
      m_stripRunners[pipeline.lastKernel()].emplace_back(m_schedule, pipeline, own);
  }
}

void CpuExecutable::bind(std::span<const Tensor> inputs) {
  requireInputs(m_schedule.program, inputs);
  m_inputs.assign(inputs.begin(), inputs.end());
  for (auto&& [launch, panels] : std::views::zip(m_launches, m_weights.panels)) {
    launch.operands.clear();
    for (const Argument& argument : launch.arguments) {
      launch.operands.push_back(argument.kind == Argument::Kind::Panels ? panels
                                                                        : operandFor(argument.stage, argument.offset));
    }
  }
  m_isBound = true;
}

Operand CpuExecutable::operandFor(StageId id, std::int64_t offset) const {
  const kernel::Program& program = m_schedule.program;
  const Placement& place = m_schedule.placements[id];
  const Buffer& buffer = m_schedule.buffers[place.buffer];
  if (buffer.home == Buffer::Home::Window) return {};  // a StripRunner knows where it is
  const std::byte* begin = m_arena->data() + buffer.offset;
  if (const auto& constant = program.stages[buffer.stage].constant) {
    begin = constant->bytes().data();
  } else if (buffer.home == Buffer::Home::Input) {
    begin = m_inputs[std::ranges::find(program.inputs, buffer.stage) - program.inputs.begin()].bytes().data();
  }
  const std::int64_t shift = (place.offset + offset) * byteSize(program.stages[id].type);
  return {.data = begin + shift, .begin = begin, .end = begin + buffer.bytes};
}

// Judges by what has really been written where, not by the planned lifetimes, which are what is being checked.
void CpuExecutable::trackLifetimes(std::size_t number) {
  if (number == 0) m_intact.assign(m_intact.size(), false);
  for (const StageId stage : m_schedule.kernels[number].writes) {
    const Buffer& written = m_schedule.buffers[m_schedule.placements[stage].buffer];
    if (written.home == Buffer::Home::Window) continue;
    for (const auto& [id, other] : std::views::enumerate(m_schedule.buffers)) {
      const bool overlaps =
          other.offset < written.offset + written.bytes && written.offset < other.offset + other.bytes;
      if (overlaps) m_intact[id] = &other == &written;
    }
  }
  Launch& launch = m_launches[number];
  for (auto&& [argument, operand] : std::views::zip(launch.arguments, launch.operands)) {
    if (argument.kind != Argument::Kind::Stage) continue;
    const int buffer = m_schedule.placements[argument.stage].buffer;
    if (m_schedule.buffers[buffer].home == Buffer::Home::Arena && !m_intact[buffer]) operand.end = operand.begin;
  }
}

void CpuExecutable::runTask(std::size_t number, std::int64_t task, int thread) {
  const Launch& launch = m_launches[number];
  std::byte* scratch = m_arena->data() + m_schedule.arenaBytes + (thread * m_schedule.scratchBytes);
  const auto faults = std::span(m_faults).subspan(thread * m_launches.size(), number + 1);
  if (m_stripRunners[number].empty()) {
    (*launch.entry)(launch.operands.data(), task, scratch, &faults.back());
  } else {
    m_stripRunners[number][thread].run(task, scratch, faults);
  }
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
    end = first + 1;
    if (m_checks) trackLifetimes(first);
    if (Launch& launch = m_launches[first]; launch.library) {
      launch.library(launch.operands);
      if (timed) launch.libraryStint = {before, Clock::now()};
      charge(first, launch.libraryStint.end);
      continue;
    }
    // The threads stay together for as many generated kernels as follow each other.
    while (!m_checks && end < stop && !m_launches[end].library) ++end;
    while (m_checks && writesWindow(m_schedule, end - 1)) trackLifetimes(end++);
    m_team.run(first, end, timed);
    for (std::size_t number = first; number < end; ++number) {
      throwAnyFault(number);
      charge(number, m_team.endOf(number));
    }
  }
}

void CpuExecutable::run() { runKernels(0, m_launches.size(), {}); }

void CpuExecutable::runTimed(std::span<double> clusterMilliseconds) {
  std::ranges::fill(clusterMilliseconds, 0.0);
  m_start = ThreadTeam::Clock::now();
  runKernels(0, m_launches.size(), clusterMilliseconds);
}

std::vector<Tensor> CpuExecutable::outputs() const {
  std::vector<Tensor> tensors;
  for (const StageId id : m_schedule.program.outputs) {
    const kernel::Stage& stage = m_schedule.program.stages[id];
    const Tensor held = Tensor::filled(stage.type, stage.extents, [&](std::span<std::byte> bytes) {
      std::copy_n(operandFor(id, 0).data, bytes.size(), bytes.begin());
    });
    tensors.push_back(kernel::leavingTensor(m_schedule.program, tensors.size(), held));
  }
  return tensors;
}

}  // namespace fusescope::cpu
