#include "backends/cpu/cpu_executable.h"

#include <algorithm>
#include <chrono>
#include <ranges>

#include "backends/cpu/faults.h"

namespace fusescope::cpu {

CpuExecutable::CpuExecutable(PlanPtr plan, std::vector<Launch> launches, std::unique_ptr<Pages> panels, bool checks)
    : m_plan(std::move(plan)),
      m_schedule(*m_plan->schedule),
      m_launches(std::move(launches)),
      m_panels(std::move(panels)),
      m_arena(m_plan->activationBytes),
      m_team(m_plan->target.threads),
      m_faults(m_plan->target.threads),
      m_checks(checks),
      m_intact(m_schedule.buffers.size()) {}

void CpuExecutable::bind(std::span<const Tensor> inputs) {
  const kernel::Program& program = m_schedule.program;
  if (inputs.size() != program.inputs.size()) {
    throw badInput("the model takes {} inputs, but {} were given", program.inputs.size(), inputs.size());
  }
  for (const auto& [given, id] : std::views::zip(inputs, program.inputs)) {
    const kernel::Stage& wanted = program.stages[id];
    if (given.type() == wanted.type && given.extents() == wanted.extents) continue;
    throw badInput("input '{}' must be {}{}, but is {}{}", wanted.name, nameOf(wanted.type), toString(wanted.extents),
                   nameOf(given.type()), toString(given.extents()));
  }
  m_inputs.assign(inputs.begin(), inputs.end());
  for (Launch& launch : m_launches) {
    launch.operands.clear();
    for (const Argument& argument : launch.arguments) {
      launch.operands.push_back(argument.kind == Argument::Kind::Panels ? launch.panels
                                                                        : operandFor(argument.stage, argument.offset));
    }
  }
  m_isBound = true;
}

Operand CpuExecutable::operandFor(StageId id, std::int64_t offset) const {
  const kernel::Program& program = m_schedule.program;
  const Placement& place = m_schedule.placements[id];
  const Buffer& buffer = m_schedule.buffers[place.buffer];
  const std::byte* begin = m_arena.data() + buffer.offset;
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

void CpuExecutable::launch(std::size_t number) {
  if (!m_isBound) throw internalError("the inputs are not bound");
  if (m_checks) trackLifetimes(number);
  const Launch& launch = m_launches[number];
  if (launch.library) launch.library(launch.operands);
  if (!launch.entry) return;

  std::byte* scratch = m_arena.data() + m_schedule.arenaBytes;
  m_team.run(m_schedule.kernels[number].tasks, [&, entry = *launch.entry](std::int64_t task, int thread) {
    entry(launch.operands.data(), task, scratch + (thread * m_schedule.scratchBytes), &m_faults[thread]);
  });
  const auto fault = std::ranges::find_if(m_faults, [](const Fault& each) { return each.kind != Fault::Kind::None; });
  if (fault == m_faults.end()) return;
  const Fault first = *fault;
  std::ranges::fill(m_faults, Fault());
  throw explainFault(*m_plan, m_schedule.kernels[number], launch, first);
}

void CpuExecutable::run() {
  for (std::size_t number = 0; number < m_launches.size(); ++number) launch(number);
}

void CpuExecutable::runTimed(std::span<double> clusterMilliseconds) {
  using Clock = std::chrono::steady_clock;
  std::ranges::fill(clusterMilliseconds, 0.0);
  Clock::time_point start = Clock::now();
  for (std::size_t number = 0; number < m_launches.size(); ++number) {
    launch(number);
    const Clock::time_point end = Clock::now();
    clusterMilliseconds[m_schedule.kernels[number].cluster] +=
        std::chrono::duration<double, std::milli>(end - start).count();
    start = end;
  }
}

std::vector<Tensor> CpuExecutable::outputs() const {
  std::vector<Tensor> tensors;
  for (const StageId id : m_schedule.program.outputs) {
    const kernel::Stage& stage = m_schedule.program.stages[id];
    tensors.push_back(Tensor::filled(stage.type, stage.extents, [&](std::span<std::byte> bytes) {
      std::copy_n(operandFor(id, 0).data, bytes.size(), bytes.begin());
    }));
  }
  return tensors;
}

}  // namespace fusescope::cpu
