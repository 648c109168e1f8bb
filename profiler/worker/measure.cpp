#include "profiler/worker/measure.h"

#include <algorithm>
#include <ranges>

#include "model/stopwatch.h"

namespace fusescope {
namespace {

constexpr std::size_t runsInBlock = 4;
constexpr std::size_t instrumentedRunsInBlock = 2;
/// Further instrumented runs would only fill the memory.
constexpr std::size_t mostInstrumentedRuns = 2000;

/// Says when enough plain runs have been made.
class Budget {
 public:
  Budget(const Effort& effort, std::size_t shares)
      : m_runs(effort.runs), m_share(1000 * effort.seconds), m_milliseconds(m_share * static_cast<double>(shares)) {}

  /// Fills caches, touches every page and wakes the threads. It takes one run at least.
  void warmUp(const Runner& runner) const {
    constexpr int mostRuns = 100;
    const Stopwatch watch;
    for (int runs = 0; runs == 0 || (runs < mostRuns && watch.milliseconds() < 0.15 * m_share); ++runs) runner.warmUp();
  }

  [[nodiscard]] bool isSpent(std::size_t runs) const {
    constexpr std::size_t fewestRuns = 3;
    constexpr std::size_t mostRuns = 2 * mostInstrumentedRuns;
    if (m_runs > 0) return runs >= m_runs;
    return runs >= mostRuns || (runs >= fewestRuns && m_watch.milliseconds() >= m_milliseconds);
  }

  /// Whether less than the usual time was given, as for a live change, and a slow model has used half of it already.
  [[nodiscard]] bool isShort() const {
    return m_runs == 0 && m_share < 1000 * Effort().seconds && 2 * m_watch.milliseconds() >= m_milliseconds;
  }

  [[nodiscard]] Progress progress(std::size_t runs) const {
    if (m_runs > 0) return {"Measuring", runs, m_runs};
    const auto percent = static_cast<std::size_t>(100 * m_watch.milliseconds() / std::max(m_milliseconds, 1.0));
    return {"Measuring", std::min<std::size_t>(percent, 100), 100};
  }

 private:
  std::size_t m_runs;
  double m_share;  ///< of each executable, in milliseconds
  double m_milliseconds;
  Stopwatch m_watch;
};

std::vector<Profile> alternate(std::span<Runner> runners, const Effort& effort, const ProgressReport& report,
                               bool instruments) {
  const Budget budget(effort, runners.size());
  report(budget.progress(0));
  for (const Runner& runner : runners) budget.warmUp(runner);
  for (std::size_t runs = 0, blocks = 0; !budget.isSpent(runs); ++blocks) {
    // The very first sets its instruments up, so two more follow it for the median to leave it out.
    const std::size_t instrumentedRuns = instrumentedRunsInBlock + (blocks == 0 ? 1 : 0);
    const bool isInstrumented = instruments && blocks * instrumentedRunsInBlock < mostInstrumentedRuns;
    std::size_t plainRuns = runsInBlock;  // the first runner may find that the budget is spent by fewer
    for (Runner& runner : runners) {
      if (runners.size() > 1) runner.warmUp();  // takes the caches back from the one before
      for (std::size_t i = 1; i <= plainRuns; ++i) {
        // The two kinds take turns, so that both see a device whose speed comes and goes alike.
        if (isInstrumented && i <= instrumentedRuns && (i == 1 || !budget.isShort())) runner.runInstrumented();
        runner.runPlain();
        if (&runner == runners.data() && budget.isSpent(runs + i)) plainRuns = i;
      }
    }
    runs += plainRuns;
    report(budget.progress(runs));
  }
  return runners | std::views::transform(&Runner::profile) | std::ranges::to<std::vector>();
}

}  // namespace

Profile runOnce(Runner& runner) {
  const double latency = runner.runInstrumented();
  Profile profile = runner.profile();
  profile.latency = Timing::of({&latency, 1});
  return profile;
}

std::vector<Profile> measure(std::span<Runner> runners, const Effort& effort, const ProgressReport& report) {
  // A few runs can fall on both sides of a change in the machine's speed, and then the clusters explain nothing.
  constexpr int fewRuns = 10;
  const int mostAttempts = effort.runs > 0 && effort.runs <= fewRuns ? 3 : 1;
  for (int attempt = 1;; ++attempt) {
    std::vector<Profile> profiles = alternate(runners, effort, report, true);
    if (attempt == mostAttempts || std::ranges::none_of(runners, &Runner::hasDrifted)) return profiles;
    for (Runner& runner : runners) runner.startAgain();
  }
}

std::vector<Profile> race(std::span<Runner> runners, const Effort& effort, const ProgressReport& report) {
  return alternate(runners, effort, report, false);
}

}  // namespace fusescope
