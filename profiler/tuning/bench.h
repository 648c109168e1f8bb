#pragma once

#include <span>
#include <vector>

#include "model/stopwatch.h"
#include "profiler/tuning/sites.h"
#include "profiler/worker.h"

namespace fusescope {

/// One model, at one set of shapes and on one device, under any choices. It is all that a search knows of the world.
class TuningBench {
 public:
  virtual ~TuningBench() = default;

  /// Wall time, from any start.
  [[nodiscard]] virtual double seconds() const = 0;
  virtual PlanPtr plan(const KnobChoices& choices, const Monitor& monitor) = 0;
  virtual std::vector<Tensor> outputs(const KnobChoices& choices, const Monitor& monitor) = 0;
  /// As Worker::profileInTurn() and Worker::race().
  virtual std::vector<Profile> profile(std::span<const KnobChoices> rivals, int runs, const Monitor& monitor) = 0;
  virtual std::vector<Timing> race(std::span<const KnobChoices> rivals, int runs, const Monitor& monitor) = 0;
};

/// Runs a Job, with other choices in its Recipe.
class WorkerBench : public TuningBench {
 public:
  /// `model` is what the Job's file holds.
  WorkerBench(Worker& worker, Model model, Job job);

  [[nodiscard]] double seconds() const override;
  PlanPtr plan(const KnobChoices& choices, const Monitor& monitor) override;
  std::vector<Tensor> outputs(const KnobChoices& choices, const Monitor& monitor) override;
  std::vector<Profile> profile(std::span<const KnobChoices> rivals, int runs, const Monitor& monitor) override;
  std::vector<Timing> race(std::span<const KnobChoices> rivals, int runs, const Monitor& monitor) override;

 private:
  std::vector<Job> jobsFor(std::span<const KnobChoices> rivals, const std::stop_token& stop);

  Worker* m_worker;
  Model m_model;
  Job m_first;
  std::vector<Job> m_last;  ///< the next call mostly wants some of them again
  Stopwatch m_watch;
};

}  // namespace fusescope
