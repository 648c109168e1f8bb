#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "backends/backend.h"
#include "backends/cpu/launch.h"
#include "backends/cpu/lifetime_check.h"
#include "backends/cpu/mover.h"
#include "backends/cpu/pages.h"
#include "backends/cpu/phases.h"
#include "backends/cpu/strip_runner.h"
#include "backends/cpu/thread_team.h"
#include "optimizer/schedule.h"

namespace fusescope::cpu {

class CpuExecutable : public Executable {
 public:
  CpuExecutable(PlanPtr plan, std::vector<Launch> launches, PackedWeights weights, std::shared_ptr<Arena> arena,
                const CompileOptions& options);

  void bind(std::span<const Tensor> inputs) override;
  PlanPtr settle() override { return m_plan; }
  void run() override;
  void runTimed(std::span<double> clusterMilliseconds) override;
  [[nodiscard]] std::vector<Tensor> outputs() const override;
  [[nodiscard]] std::string backendOf(std::size_t /*cluster*/) const override { return "cpu"; }
  [[nodiscard]] std::vector<Listing> listingsOf(std::size_t cluster) const override;
  [[nodiscard]] RunTrace trace() const override;

  // For a back end that leaves some of its kernels to this one.
  /// Adds their times to `clusterMilliseconds`, which is empty for a run that is not timed.
  void runKernels(std::size_t begin, std::size_t stop, std::span<double> clusterMilliseconds);
  /// What each thread did of these kernels when they were last timed, counting from `origin`.
  [[nodiscard]] std::vector<TimeSpan> spansOf(std::size_t begin, std::size_t stop,
                                              ThreadTeam::Clock::time_point origin) const;
  [[nodiscard]] std::byte* arena() const { return m_arena->data(); }

 private:
  [[nodiscard]] Operand operandFor(const Argument& argument) const;
  [[nodiscard]] Operand panelsFor(std::size_t kernel) const;
  [[nodiscard]] std::vector<Operand> operandsInPatch(const Phase& phase) const;
  /// The kernels from `first` on that the threads can run without a stop, up to `stop` at most.
  [[nodiscard]] std::size_t endOfStretch(std::size_t first, std::size_t stop) const;
  void runTask(std::size_t number, std::int64_t task, int thread);
  void throwAnyFault(std::size_t number);

  PlanPtr m_plan;
  const Schedule& m_schedule;
  std::vector<Launch> m_launches;
  PackedWeights m_weights;
  std::shared_ptr<Arena> m_arena;  ///< followed by the room for streamed weights
  Phases m_phases;
  std::vector<std::vector<Operand>> m_patchOperands;  ///< for each phase that is a part of a patch
  ThreadTeam m_team;
  Mover m_mover;
  std::vector<Fault> m_faults;  ///< for each thread, one for each kernel
  /// For the last kernel of each pipeline: one for each thread.
  std::vector<std::vector<StripRunner>> m_stripRunners;
  std::vector<Tensor> m_inputs;
  bool m_isBound = false;
  bool m_optimizes;
  std::optional<LifetimeCheck> m_checks;
  ThreadTeam::Clock::time_point m_start;  ///< of the last timed run
};

}  // namespace fusescope::cpu
