#include "profiler/tuning/bench.h"

#include <algorithm>
#include <future>

namespace fusescope {
namespace {

/// The number of runs is given, so the seconds only bound the warm-up.
Effort effortOfRuns(int runs) { return {.runs = runs, .seconds = 0.05}; }

}  // namespace

WorkerBench::WorkerBench(Worker& worker, Model model, Job job)
    : m_worker(&worker), m_model(std::move(model)), m_first(std::move(job)) {}

double WorkerBench::seconds() const { return m_watch.seconds(); }

PlanPtr WorkerBench::plan(const KnobChoices& choices, const Monitor& monitor) {
  return jobsFor({&choices, 1}, monitor.stop)[0].plan;
}

std::vector<Tensor> WorkerBench::outputs(const KnobChoices& choices, const Monitor& monitor) {
  return m_worker->run(jobsFor({&choices, 1}, monitor.stop)[0], monitor).outputs;
}

std::vector<Profile> WorkerBench::profile(std::span<const KnobChoices> rivals, int runs, const Monitor& monitor) {
  return m_worker->profileInTurn(jobsFor(rivals, monitor.stop), effortOfRuns(runs), monitor);
}

std::vector<Timing> WorkerBench::race(std::span<const KnobChoices> rivals, int runs, const Monitor& monitor) {
  return m_worker->race(jobsFor(rivals, monitor.stop), effortOfRuns(runs), monitor);
}

// Nothing is being timed meanwhile, so they are planned side by side.
std::vector<Job> WorkerBench::jobsFor(std::span<const KnobChoices> rivals, const std::stop_token& stop) {
  const auto jobFor = [&](const KnobChoices& choices) {
    const auto hasThem = [&](const Job& job) { return job.recipe.tuning.choices == choices; };
    if (const auto known = std::ranges::find_if(m_last, hasThem); known != m_last.end()) return *known;
    Job job = m_first;
    if (hasThem(job)) return job;
    job.recipe.tuning.choices = choices;
    job.plan = makePlan(m_model, job.recipe, job.plan->target, stop);
    return job;
  };
  std::vector<std::future<Job>> planning;
  for (const KnobChoices& choices : rivals) planning.push_back(std::async(std::launch::async, jobFor, choices));
  std::vector<Job> jobs;
  jobs.reserve(planning.size());
  for (std::future<Job>& each : planning) jobs.push_back(each.get());
  return m_last = std::move(jobs);
}

}  // namespace fusescope
