#include "profiler/tuning/knob_search.h"

#include <algorithm>
#include <array>
#include <ranges>

#include "profiler/tuning/alarm.h"
#include "profiler/tuning/effects.h"
#include "profiler/tuning/output_check.h"

namespace fusescope {
namespace {

/// Below this share, the placement of code and data decides.
constexpr double leastKnobGain = 0.01;
/// A step costs about as much as this many candidates more than it has: the best runs too, and winners are confirmed.
constexpr double stepOverhead = 2.5;
constexpr int fewestTuningRuns = 3;
constexpr std::size_t fewestRaceRounds = 3;

/// An effect over several rounds, so that its noise is known.
struct ConfirmedEffect {
  KnobEffect effect;
  std::vector<double> ratios;

  [[nodiscard]] double ratio() const { return Timing::of(ratios).median; }
  [[nodiscard]] bool isGain() const { return 1 - ratio() > std::max(leastKnobGain, Timing::of(ratios).spread()); }
  [[nodiscard]] bool isClear() const {
    const auto [least, most] = std::ranges::minmax(ratios);
    return least > 1 || (ratios.size() > 1 && 1 - most > std::max(leastKnobGain, most - least));
  }
};

class KnobSearch {
 public:
  KnobSearch(TuningBench& bench, const KnobSearchRequest& request, const Monitor& monitor)
      : m_bench(bench),
        m_request(request),
        m_tuning(request.scope.tuning),
        m_outer(monitor),
        m_monitor{monitor.stop, [this](const Progress&) { showProgress(); }},
        m_agenda(request.scope, request.records),
        m_best(m_tuning.choices),
        m_start(bench.seconds()) {}

  KnobSearchResult run() {
    using enum KnobReport::Ending;
    m_report.timeLimit = m_request.seconds;
    m_report.choices = m_best;
    std::string lostLink;
    try {
      m_report.ending = begin() ? searchInTime() : NoKnobs;
      if (!m_report.kept.empty()) raceWholeModel();
    } catch (const Error& error) {
      if (!error.isInterruption()) throw;
      if (error.kind() == Error::Kind::LostLink) lostLink = error.what();
      m_report.ending = lostLink.empty() ? Cancelled : LostLink;
    }
    m_report.seconds = elapsed();
    return {
        m_report, {m_best, m_agenda.records()}, m_refuted, m_report.kept.empty() ? m_firstSites : m_sites, lostLink};
  }

 private:
  [[nodiscard]] double elapsed() const { return m_bench.seconds() - m_start; }

  void showProgress() const {
    constexpr std::size_t steps = 1000;
    const double share = m_request.seconds > 0 ? std::min(1.0, elapsed() / m_request.seconds) : 1;
    m_outer.report({m_stage, static_cast<std::size_t>(steps * share), steps});
  }

  /// Measures the start. False if it has no knob to turn.
  bool begin() {
    const PlanPtr plan = m_bench.plan(m_best, m_monitor);
    m_sites = m_firstSites = sitesOf(*plan);
    for (const KnobSite& site : m_sites | std::views::values) {
      const auto isAllowed = [&](const std::string& value) { return m_request.scope.allows(*plan, site, value); };
      m_report.knobs += std::ranges::any_of(site.knob.values, isAllowed) ? 1 : 0;
    }
    if (m_report.knobs == 0) return false;
    const double planned = elapsed();
    m_check.emplace(m_bench, m_agenda, m_report.faults, m_bench.outputs({}, m_monitor),
                    toleranceFor(*plan, m_request.tolerance));
    m_compileSeconds = elapsed() - planned;
    m_profile = m_bench.profile({&m_best, 1}, std::min(fewestTuningRuns, m_tuning.mostRuns), m_monitor).at(0);
    m_estimate = m_profile.latency.median;
    m_candidateSeconds = std::max(m_compileSeconds / 2, 2 * runSeconds() * runsPerCandidate());
    m_report.device = m_profile.device();
    publish();
    return true;
  }

  [[nodiscard]] double runSeconds() const { return std::max(m_profile.latency.median, 1e-3) / 1000; }

  /// A quick model is run more often, as that costs little beside compiling it.
  [[nodiscard]] int runsPerCandidate() const {
    const int depth = m_tuning.isThorough ? 3 : 1;
    const double fitting = std::clamp(m_compileSeconds / 8, 0.01, 0.05) / runSeconds();
    return std::min(depth * std::max(fewestTuningRuns, static_cast<int>(fitting)), m_tuning.mostRuns);
  }

  [[nodiscard]] double raceSeconds() const {
    constexpr double runsInRound = 2 * (fewestTuningRuns + 2);
    return std::max(std::min({0.06 * m_request.seconds, 4.0, 2000 * runSeconds()}),
                    fewestRaceRounds * runsInRound * runSeconds());
  }

  /// Until the race has to start.
  [[nodiscard]] double secondsLeft() const { return m_request.seconds - elapsed() - raceSeconds() - m_compileSeconds; }

  KnobReport::Ending searchInTime() {
    using enum KnobReport::Ending;
    // Steps are sized to fit, so this ends only one that takes far longer than those before it.
    const Alarm alarm(secondsLeft(), m_request.finish, m_outer.stop);
    m_monitor.stop = alarm.token();
    KnobReport::Ending ending = OutOfTime;
    try {
      if (secondsLeft() > 0 && goRound()) ending = Exhausted;
    } catch (const Error& error) {
      if (error.kind() != Error::Kind::Cancelled || m_outer.stop.stop_requested()) throw;
      m_agenda.giveBack(m_pending);
      for (const KnobChoices& changes : m_screening) m_agenda.giveBack(changes);
    }
    m_monitor.stop = m_outer.stop;
    return ending == OutOfTime && m_request.finish.stop_requested() ? Stopped : ending;
  }

  /// True if nothing is left to try.
  bool goRound() {
    if (const KnobChoices known = knownChanges(); !known.empty()) {
      m_report.candidates += static_cast<int>(known.size());
      confirm(known, true);
      publish();
    }
    const int mostLaps = m_tuning.isThorough ? 8 : 3;
    int gainsBefore = m_gains;
    for (int lap = 1; true;) {
      throwIfCancelled(m_monitor.stop);
      const int width = widthThatFits();
      if (width < 1) return false;
      const double started = elapsed();
      while (std::ssize(m_screening) < width) {
        KnobChoices changes = m_agenda.take(m_profile);
        if (changes.empty()) break;
        m_screening.push_back(std::move(changes));
      }
      if (m_screening.empty()) {
        if (std::exchange(gainsBefore, m_gains) == m_gains || ++lap > mostLaps) return true;
        m_agenda.goRoundAgain();
        continue;
      }
      const double count = static_cast<double>(m_screening.size()) + stepOverhead;
      m_pending = screen();
      if (!m_pending.empty()) confirm(m_pending, false);
      m_pending.clear();
      const double each = (elapsed() - started) / count;
      m_candidateSeconds = std::max(each, (each + m_candidateSeconds) / 2);
      publish();
    }
  }

  /// How many candidates the next step has. Each holds its own weights and activations.
  [[nodiscard]] int widthThatFits() const {
    const double bytes = static_cast<double>(m_profile.plan->weightBytes + m_profile.plan->activationBytes) + 1;
    const double byMemory = std::max(1.0, (static_cast<double>(m_request.memoryBytes) / 6 / bytes) - 1);
    const double byTime = (secondsLeft() / m_candidateSeconds) - stepOverhead;
    return static_cast<int>(std::clamp(std::min(byMemory, byTime), 0.0, static_cast<double>(m_mostWidth)));
  }

  /// The known choices that apply here. One may bring up the knob of another.
  KnobChoices knownChanges() {
    KnobChoices changes;
    for (PlanPtr plan = m_profile.plan; true;) {
      KnobChoices found;
      for (const auto& [key, site] : sitesOf(*plan)) {
        const auto known = m_request.known.find(key);
        if (known != m_request.known.end() && !changes.contains(key) && !m_agenda.isFaulty(key, known->second) &&
            m_request.scope.allows(*plan, site, known->second)) {
          found.insert(*known);
        }
      }
      if (found.empty()) return changes;
      const auto planWithThem = [&] {
        plan = m_bench.plan(withChanges(withChanges(m_best, changes), found), m_monitor);
      };
      if (!failureOfCandidate(planWithThem).empty()) return changes;
      changes.merge(found);
    }
  }

  /// Times the candidates in `m_screening`, and gives the changes that seem to gain.
  KnobChoices screen() {
    std::vector<KnobChoices> rivals{m_best};
    for (const KnobChoices& changes : m_screening) rivals.push_back(withChanges(m_best, changes));
    std::vector<Profile> profiles;
    if (!failureOfCandidate([&] { profiles = m_bench.profile(rivals, runsPerCandidate(), m_monitor); }).empty()) {
      weedOut();
      return {};
    }
    m_profile = profiles.at(0);
    std::vector<KnobEffect> gains;
    for (const auto& [changes, profile] : std::views::zip(m_screening, profiles | std::views::drop(1))) {
      m_report.candidates += static_cast<int>(changes.size());
      for (KnobEffect& effect : effectsOf(changes, m_profile, profile)) {
        m_agenda.note(effect.changes, effect.ratio());
        if (1 - effect.ratio() > 1.5 * leastKnobGain) gains.push_back(std::move(effect));
      }
    }
    m_screening.clear();
    return winnersAmong(std::move(gains));
  }

  /// After a crash: finds the values at fault, and gives the others back.
  void weedOut() {
    const std::size_t faults = m_report.faults.size();
    const auto soundPartOf = [&](const KnobChoices& changes) {
      return m_check->soundPartOf(m_best, changes, m_monitor);
    };
    const auto sound = m_screening | std::views::transform(soundPartOf) | std::ranges::to<std::vector>();
    m_screening.clear();
    // If each runs alone, there was no room for all at once. If there was only one, it cannot be timed.
    if (faults == m_report.faults.size() && std::exchange(m_mostWidth, 1) == 1) return;
    for (const KnobChoices& changes : sound) m_agenda.giveBack(changes);
  }

  /// The largest gain in each cluster. The blockings of its kernels hardly affect each other, so they go together.
  KnobChoices winnersAmong(std::vector<KnobEffect> gains) {
    std::ranges::stable_sort(gains, std::greater(), &KnobEffect::saving);
    KnobChoices winners;
    std::map<int, bool> claimed;  // by blockings alone
    for (const KnobEffect& gain : gains) {
      const auto keys = gain.changes | std::views::keys;
      if (std::ranges::any_of(keys, [&](const std::string& key) { return winners.contains(key); })) continue;
      const bool isBlocking = std::ranges::all_of(keys, [&](const std::string& key) {
        return m_sites.contains(key) && m_sites.at(key).knob.kind == Knob::Kind::Blocking;
      });
      const auto isTaken = [&](int cluster) { return claimed.contains(cluster) && !(isBlocking && claimed[cluster]); };
      if (std::ranges::any_of(gain.clusters, isTaken)) {
        m_agenda.giveBack(gain.changes);
        continue;
      }
      winners.insert_range(gain.changes);
      for (const int cluster : gain.clusters) claimed[cluster] = isBlocking;
    }
    return winners;
  }

  /// In rounds, until each effect is clear. The two take turns at going first.
  std::vector<ConfirmedEffect> timeInRounds(const KnobChoices& changes) {
    const int mostRounds = m_tuning.isThorough ? 5 : 3;
    const int runs = std::clamp(m_tuning.mostRuns / mostRounds, 1, runsPerCandidate());
    std::vector<ConfirmedEffect> effects;
    for (int round = 0; round < mostRounds; ++round) {
      const int best = (round + 1) % 2;
      std::array<KnobChoices, 2> rivals{m_best, m_best};
      rivals.at(1 - best) = withChanges(m_best, changes);
      const std::vector<Profile> profiles = m_bench.profile(rivals, runs, m_monitor);
      m_profile = profiles.at(best);
      m_challenger = profiles.at(1 - best);
      const std::vector<KnobEffect> measured = effectsOf(changes, m_profile, m_challenger);
      effects.resize(measured.size());
      for (auto&& [confirmed, effect] : std::views::zip(effects, measured)) {
        confirmed.effect = effect;
        confirmed.ratios.push_back(effect.ratio());
      }
      if (std::ranges::all_of(effects, &ConfirmedEffect::isClear)) break;
    }
    return effects;
  }

  /// Keeps those of the changes that gain again, and whose outputs are right.
  void confirm(const KnobChoices& changes, bool areKnown) {
    constexpr double clearLoss = 1.05;
    std::vector<ConfirmedEffect> effects;
    if (!failureOfCandidate([&] { effects = timeInRounds(changes); }).empty()) {
      const KnobChoices sound = soundPartOf(changes, areKnown);
      if (!sound.empty() && sound != changes) confirm(sound, areKnown);
      return;
    }
    KnobChoices winners;
    for (const ConfirmedEffect& each : effects) {
      // Known changes that were judged together may hide one that gains.
      const bool wins = areKnown ? each.ratio() < 1 + leastKnobGain : each.isGain();
      const bool isAlone = each.effect.changes.size() == 1;
      if (wins || isAlone || !areKnown) m_agenda.note(each.effect.changes, each.ratio());
      if (wins) winners.insert_range(each.effect.changes);
      if (areKnown && each.ratio() > clearLoss) m_refuted.insert_range(each.effect.changes);
    }
    if (winners.empty()) return;
    const KnobChoices sound = soundPartOf(winners, areKnown);
    if (sound == winners) {
      keep(effects, winners, areKnown);
    } else if (!sound.empty()) {  // their gain may have been the wrong one's
      confirm(sound, areKnown);
    }
  }

  KnobChoices soundPartOf(const KnobChoices& changes, bool areKnown) {
    KnobChoices sound = m_check->soundPartOf(m_best, changes, m_monitor);
    for (const auto& change : changes) {
      if (areKnown && !sound.contains(change.first)) m_refuted.insert(change);
    }
    return sound;
  }

  void keep(std::span<const ConfirmedEffect> effects, const KnobChoices& winners, bool areKnown) {
    const KnobChoices best = withChanges(m_best, winners);
    const double total = m_profile.clusterMilliseconds();
    const double latency = std::max(m_profile.latency.median, total);
    const bool isChallenger = std::ranges::all_of(
        effects, [&](const ConfirmedEffect& each) { return winners.contains(each.effect.changes.begin()->first); });
    m_profile = isChallenger ? m_challenger : m_bench.profile({&best, 1}, 1, m_monitor).at(0);
    m_best = best;
    const KnobSites before = std::exchange(m_sites, sitesOf(*m_profile.plan));
    double saved = 0;
    for (const ConfirmedEffect& each : effects) {
      if (!winners.contains(each.effect.changes.begin()->first)) continue;
      const double saving = std::max(0.0, each.effect.before * (1 - each.ratio()));
      saved += saving;
      for (const auto& [key, value] : each.effect.changes) {
        if (!m_sites.contains(key)) continue;
        const std::string old = before.contains(key) ? before.at(key).knob.value : m_sites.at(key).knob.values.front();
        TunedKnob& turned = m_turned.try_emplace(key, TunedKnob{.old = old}).first->second;
        turned.saving += saving / static_cast<double>(each.effect.changes.size());
        turned.wasKnown = areKnown;
        m_agenda.noteGain(key, value, old);
      }
    }
    if (latency > 0) m_estimate *= 1 - (saved / latency);
    ++m_gains;
    listKept();
  }

  /// Leaves out what a later choice has made void.
  void listKept() {
    m_report.kept.clear();
    m_report.choices = m_tuning.choices;
    for (auto& [key, turned] : m_turned) {
      const auto site = m_sites.find(key);
      if (site == m_sites.end()) continue;
      const Knob& knob = turned.knob = site->second.knob;
      m_report.choices.erase(key);
      if (knob.value != knob.values.front()) m_report.choices[key] = knob.value;
      if (knob.value != turned.old) m_report.kept.push_back(turned);
    }
    std::ranges::stable_sort(m_report.kept, std::greater(), &TunedKnob::saving);
  }

  void publish() {
    m_report.seconds = elapsed();
    m_report.curve.push_back({m_report.seconds, m_estimate, m_profile.latency.median, m_report.candidates});
    showProgress();
    if (m_request.onStep) m_request.onStep(m_report, {m_best, m_agenda.records()});
  }

  /// In short rounds, so that drift cancels.
  void raceWholeModel() {
    constexpr std::size_t mostRounds = 24;
    m_stage = "Confirming";
    const std::array rivals{m_tuning.choices, m_report.choices};
    const std::string fault = m_report.choices == m_best ? "" : m_check->faultOf(m_report.choices, m_monitor);
    if (!fault.empty()) m_report.faults.push_back("all the choices together: " + fault);
    const int runs = std::max(fewestTuningRuns, static_cast<int>(raceSeconds() / mostRounds / 3 / runSeconds()));
    PatternGain race;
    std::array<std::vector<double>, 2> medians;
    for (double end = 0; fault.empty() && medians[0].size() < mostRounds;) {
      const double started = elapsed();
      const std::vector<Timing> latencies = m_bench.race(rivals, runs, m_monitor);
      for (auto&& [list, latency] : std::views::zip(medians, latencies)) list.push_back(latency.median);
      race.setRounds(medians[0], medians[1]);
      if (medians[0].size() == 1) end = elapsed() + (2 * raceSeconds());  // that round has compiled them
      const bool isLate = (2 * elapsed()) - started > std::min(end, m_request.seconds);
      if (!race.isNoise || (medians[0].size() >= fewestRaceRounds && isLate)) break;
    }
    m_report.race = race;
    if (race.gain() > 0) return;
    m_report.kept.clear();
    m_report.choices = m_tuning.choices;
  }

  TuningBench& m_bench;
  const KnobSearchRequest& m_request;
  const Tuning& m_tuning;
  const Monitor& m_outer;
  Monitor m_monitor;  ///< for the bench
  std::string m_stage = "Tuning";
  KnobAgenda m_agenda;
  std::optional<OutputCheck> m_check;

  KnobChoices m_best;
  Profile m_profile;  ///< the latest of the best
  KnobSites m_sites;  ///< likewise
  KnobSites m_firstSites;
  Profile m_challenger;
  std::vector<KnobChoices> m_screening;  ///< taken from the agenda, and not timed yet
  KnobChoices m_pending;                 ///< timed once, and not confirmed yet
  std::map<std::string, TunedKnob> m_turned;
  KnobChoices m_refuted;
  KnobReport m_report;
  double m_estimate = 0;
  int m_gains = 0;

  double m_start;
  double m_compileSeconds = 0;
  double m_candidateSeconds = 0;
  int m_mostWidth = 4;
};

}  // namespace

KnobSearchResult searchKnobs(TuningBench& bench, const KnobSearchRequest& request, const Monitor& monitor) {
  return KnobSearch(bench, request, monitor).run();
}

}  // namespace fusescope
