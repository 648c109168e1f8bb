#include "optimizer/memory/budget.h"

#include <algorithm>
#include <array>
#include <deque>
#include <memory>
#include <ranges>
#include <set>

#include "optimizer/dfp/passes.h"
#include "optimizer/dfp/times.h"
#include "optimizer/memory/eviction.h"
#include "optimizer/memory/marks.h"
#include "optimizer/memory/passes.h"
#include "optimizer/memory/patches.h"
#include "optimizer/memory/strategies.h"
#include "optimizer/memory/weights.h"

namespace fusescope::memory {
namespace {

using dfp::real;

constexpr std::int64_t unlimited = INT64_MAX / 4;
/// Recomputing that no budget asks for may add this share to the estimated time.
constexpr double cheapRecomputing = 0.18;
/// With no budget, a plan may need this much more than a plain run, and take this share more time to stay there.
constexpr std::int64_t slackOverPlainRun = 1 << 20;
constexpr double timeToStayNear = 1.1;

/// What patches will leave of the tensors in use is not known while it is chosen what to evict, so several are guessed.
struct Guess {
  double busyShare = 1;
  double limitShare = 1;  ///< the rest of the limit is kept for windows and scratch
};
constexpr auto guesses = std::to_array<Guess>({{1, 1}, {0.4, 1}, {0.1, 1}, {0.1, 0.75}, {0.1, 0.55}, {0.1, 0.35}});

/// How far each strategy is taken.
struct Mix {
  EvictionGoal eviction;
  double limitShare = 1;
  PatchGoal patching{.limit = unlimited};
  /// For the arena and the weights together; a lower one than can be met streams all that helps.
  std::optional<std::int64_t> streamsToFit;
};

struct Candidate {
  std::unique_ptr<Draft> draft;  ///< null if the limit was not met
  double time = 0;
  std::int64_t bytes = 0;  ///< that the budget counts

  void keepQuicker(Candidate other) {
    if (other.draft && (!draft || other.time < time)) *this = std::move(other);
  }
};

bool usesGpu(const Draft& draft) { return std::ranges::any_of(draft.schedule.kernels, &Kernel::onGpu); }

/// Out and back, through a file or over a bus.
double swapByteCostOf(const Draft& draft) {
  constexpr double throughFile = 3;
  constexpr double overBus = 40;
  const double cost = usesGpu(draft) ? overBus : throughFile * draft.target.threads;
  return strategiesOf(draft.recipe).overlaps ? cost / 2 : cost;
}

/// On a GPU, the outputs go from the arena to the host.
std::int64_t portBytesOf(const Draft& draft) {
  const Schedule& schedule = draft.schedule;
  return bytesOfStages(schedule, schedule.program.inputs) +
         (usesGpu(draft) ? 0 : bytesOfStages(schedule, schedule.program.outputs));
}

/// Many mixes come to the same evictions, and need to be finished only once.
class Repeats {
 public:
  bool isNew(const Flow& flow, std::int64_t limit) {
    std::vector<std::int64_t> outline{limit};
    for (const Flow::Task& task : flow.tasks) outline.push_back(task.source);
    for (const Flow::Item& item : flow.items) {
      if (item.swapOf != none) outline.push_back(item.origin);
    }
    return m_seen.insert(std::move(outline)).second;
  }

 private:
  std::set<std::vector<std::int64_t>> m_seen;
};

/// Takes a Draft whose kernels are in order to the end.
Candidate finish(Draft formed, const Mix& mix, Repeats& repeats) {
  auto draft = std::make_unique<Draft>(std::move(formed));
  Schedule& schedule = draft->schedule;
  const bool evicts = mix.eviction.recomputes || mix.eviction.swaps || !draft->recipe.memory.marks.empty();
  Flow flow = flowOf(*draft);
  evictMarked(*draft, flow);
  evictToFit(flow, mix.eviction);
  if (!repeats.isNew(flow, mix.patching.limit)) return {};
  if (evicts) follow(*draft, flow);
  const Occupancy occupancy(*draft);
  const std::optional<Patched> patched = formPatches(*draft, occupancy, mix.patching);
  if (!patched) return {};
  // With no limit, pipelines and overlapping swaps must still not take back what evicting has gained.
  const std::int64_t limit = evicts && patched->limit == unlimited ? occupancy.flow().peak() : patched->limit;
  dfp::formPipelines(*draft, [&](KernelSpan span) { return limit - occupancy.bytesBeside(span).value_or(limit + 1); });
  dfp::chooseSweeps(*draft);  // after the last change of tiles
  planArena(*draft, limit);
  if (mix.streamsToFit) {
    const std::int64_t room =
        *mix.streamsToFit == 0 ? 0 : std::max<std::int64_t>(*mix.streamsToFit - schedule.arenaBytes, 1);
    streamWeights(schedule, room, strategiesOf(draft->recipe).overlaps);
  }

  const bool countsTotal = draft->recipe.memory.countsTotal;
  const WeightBytes weights = countsTotal || mix.streamsToFit ? weightBytesIn(schedule) : WeightBytes();
  const double time =
      patched->time + (swapByteCostOf(*draft) * (real(schedule.swapBytes) + (real(weights.streamed) / 2)));
  const std::int64_t bytes = schedule.arenaBytes + (countsTotal ? weights.resident + portBytesOf(*draft) : 0);
  return {std::move(draft), time, bytes};
}

class BudgetPlanner {
 public:
  BudgetPlanner(const KernelFormer& form, const std::stop_token& stop)
      : m_form(form),
        m_stop(stop),
        m_formed(1, form({})),
        m_choices(m_formed[0].recipe.memory),
        m_strategies(strategiesOf(m_formed[0].recipe)) {}

  Draft run() {
    Candidate best = withNoBudget();
    if (m_choices.budget == 0 || best.bytes <= m_choices.budget) return std::move(*best.draft);
    formThriftyDrafts();
    if (Candidate fitting = within(m_choices.budget, Wanted::Quickest); fitting.draft) return std::move(*fitting.draft);
    return std::move(*leanest(std::move(best)).draft);
  }

 private:
  enum class Wanted : std::uint8_t { Quickest, Any };

  [[nodiscard]] Candidate attempt(const Draft& formed, const Mix& mix, Repeats& repeats) const {
    throwIfCancelled(m_stop);
    return finish(formed, mix, repeats);
  }
  [[nodiscard]] Candidate attempt(const Draft& formed, const Mix& mix) const {
    Repeats repeats;
    return attempt(formed, mix, repeats);
  }

  void formThriftyDrafts() {
    if (std::exchange(m_areFormed, true)) return;
    const Draft& plain = m_formed[0];
    const auto hasEarlyPart = [&](StageId id) {
      const auto& concatenation = plain.stage(id).concatenation;
      return concatenation && plain.notes[id].isNeeded &&
             std::ranges::any_of(concatenation->parts, [&](StageId part) { return isEarlyPart(plain, part, id); });
    };
    const bool copies = std::ranges::any_of(std::views::iota(0, plain.stageCount()), hasEarlyPart);
    const bool avoids = m_choices.budget > 0 && !plain.winogradSizes.empty();
    if (copies) m_formed.push_back(m_form({.copiesEarlyParts = true}));
    if (avoids) m_formed.push_back(m_form({.avoidsWinograd = true}));
    if (copies && avoids) m_formed.push_back(m_form({.copiesEarlyParts = true, .avoidsWinograd = true}));
  }

  /// What is switched on goes as far as it helps.
  [[nodiscard]] Mix switchedOn(const Draft& formed) const {
    const bool patches = m_strategies.patches == Reach::Wherever;
    Mix mix{.eviction = {.busyShare = patches ? guesses.back().busyShare : 1,
                         .recomputes = m_strategies.recompute == Reach::Wherever,
                         .swaps = m_strategies.swap == Reach::Wherever,
                         .swapByteCost = swapByteCostOf(formed),
                         .mostRepeatedTime = 0}};
    for (const Flow::Task& task : mix.eviction.recomputes ? flowOf(formed).tasks : std::vector<Flow::Task>())
      mix.eviction.mostRepeatedTime += cheapRecomputing * task.time;
    if (patches) mix.patching = {.isStrict = false, .settles = true};
    if (m_strategies.streamWeights == Reach::Wherever) mix.streamsToFit = 0;
    return mix;
  }

  Candidate withNoBudget() {
    Candidate best = attempt(m_formed[0], switchedOn(m_formed[0]));
    if (std::ranges::contains(std::array{m_strategies.recompute, m_strategies.swap, m_strategies.patches},
                              Reach::Wherever)) {
      formThriftyDrafts();
      for (const Draft& formed : m_formed | std::views::drop(1)) {
        if (formed.thrift.avoidsWinograd) continue;
        if (Candidate other = attempt(formed, switchedOn(formed)); other.bytes < best.bytes) best = std::move(other);
      }
      return best;
    }
    if (!m_strategies.staysNearPlainRun || best.draft->schedule.arenaBytes <= slackOverPlainRun) return best;
    const std::int64_t near = flowOf(m_formed[0].graph).peak() + slackOverPlainRun;
    if (best.draft->schedule.arenaBytes <= near) return best;
    formThriftyDrafts();
    double mostTime = timeToStayNear * best.time;
    for (const Draft& formed : m_formed) {
      if (formed.thrift.avoidsWinograd) continue;
      Mix mix = switchedOn(formed);
      mix.patching = {.patches = m_strategies.patches != Reach::Never && !usesGpu(formed), .isStrict = false};
      Repeats repeats;
      if (Candidate other = withArenaOf(near, formed, mix, repeats); other.draft && other.time < mostTime) {
        mostTime = other.time;
        best = std::move(other);
      }
    }
    return best;
  }

  /// The arena may come out larger than the bytes that are alive. Then those are brought lower.
  [[nodiscard]] Candidate withArenaOf(std::int64_t bytes, const Draft& formed, Mix mix, Repeats& repeats) const {
    constexpr int mostTries = 3;
    for (std::int64_t limit = bytes, tries = 0; limit > 0 && tries < mostTries; ++tries) {
      mix.patching.limit = limit;
      mix.eviction.limit = static_cast<std::int64_t>(mix.limitShare * real(limit));
      Candidate candidate = attempt(formed, mix, repeats);
      if (!candidate.draft || candidate.draft->schedule.arenaBytes <= bytes) return candidate;
      limit = std::min(limit, std::ranges::max(liveBytesOf(candidate.draft->schedule))) -
              (candidate.draft->schedule.arenaBytes - bytes);
    }
    return {};
  }

  /// With no limit set yet.
  [[nodiscard]] std::vector<Mix> mixesFor(const Draft& formed) const {
    const bool patches = m_strategies.patches >= Reach::ToFit;
    const Mix keepingAll{.patching = {.patches = patches}};
    std::vector<Mix> mixes{keepingAll};
    const bool recomputes = m_strategies.recompute >= Reach::ToFit;
    const bool swaps = m_strategies.swap >= Reach::ToFit;
    if (!recomputes && !swaps) return mixes;
    for (const auto [share, limitShare] : std::span(guesses).first(patches ? guesses.size() : 1)) {
      Mix mix = keepingAll;
      mix.limitShare = limitShare;
      mix.eviction = {
          .busyShare = share, .recomputes = recomputes, .swaps = swaps, .swapByteCost = swapByteCostOf(formed)};
      mixes.push_back(mix);
      // What is swapped leaves no sources behind, but it comes back whole. What is computed again may be a window.
      (share < 1 ? mix.eviction.swaps : mix.eviction.recomputes) = false;
      if (recomputes && swaps) mixes.push_back(mix);
    }
    return mixes;
  }

  [[nodiscard]] bool mayStream() const { return m_choices.countsTotal && m_strategies.streamWeights >= Reach::ToFit; }

  /// What a budget leaves for the arena: with all weights resident, and with as few as can be.
  [[nodiscard]] std::vector<std::int64_t> roomsForArena(const Draft& formed, std::int64_t budget) const {
    if (!m_choices.countsTotal) return {budget};
    const std::int64_t shared = budget - portBytesOf(formed);
    std::vector<std::int64_t> rooms{shared - weightBytesIn(formed.schedule).resident};
    if (mayStream()) rooms.push_back(shared - leastResidentWeights(formed.schedule));
    return rooms;
  }

  [[nodiscard]] Candidate within(std::int64_t budget, const Draft& formed, Wanted wanted) const {
    Candidate best;
    Repeats repeats;
    for (const std::int64_t room : roomsForArena(formed, budget)) {
      for (Mix mix : mixesFor(formed)) {
        if (mayStream())
          mix.streamsToFit = m_strategies.streamWeights == Reach::Wherever ? 0 : budget - portBytesOf(formed);
        if (Candidate candidate = withArenaOf(room, formed, mix, repeats); candidate.bytes <= budget)
          best.keepQuicker(std::move(candidate));
        if (best.draft && wanted == Wanted::Any) return best;
      }
    }
    return best;
  }

  [[nodiscard]] Candidate within(std::int64_t budget, Wanted wanted) const {
    Candidate best;
    for (const Draft& formed : m_formed) {
      // Doing without Winograd's algorithm is quicker only where its weights would have to be streamed.
      const bool isLastResort = wanted == Wanted::Any || (formed.thrift.avoidsWinograd && !m_choices.countsTotal);
      if (!best.draft || !isLastResort) best.keepQuicker(within(budget, formed, wanted));
    }
    return best;
  }

  /// It does not depend on the budget, so the least that is named is met when it is asked for.
  [[nodiscard]] Candidate leanest(Candidate best) const {
    for (const Draft& formed : m_formed) {
      Repeats repeats;
      for (Mix mix : mixesFor(formed)) {
        mix.patching.settles = true;
        if (mayStream()) mix.streamsToFit = 1;
        if (Candidate lean = attempt(formed, mix, repeats); lean.draft && lean.bytes < best.bytes)
          best = std::move(lean);
      }
    }
    // Evicting all that waits can be worse than evicting some.
    while (true) {
      Candidate leaner = within(best.bytes - (best.draft->schedule.arenaBytes / 16) - 1, Wanted::Any);
      if (!leaner.draft) return best;
      best = std::move(leaner);
    }
  }

  const KernelFormer& m_form;
  const std::stop_token& m_stop;
  std::deque<Draft> m_formed;  ///< the plain one first
  bool m_areFormed = false;
  const MemoryChoices& m_choices;
  Strategies m_strategies;
};

}  // namespace

Draft planWithinBudget(const KernelFormer& form, const std::stop_token& stop) {
  return BudgetPlanner(form, stop).run();
}

std::int64_t bytesOfStages(const Schedule& schedule, std::span<const StageId> stages) {
  std::int64_t bytes = 0;
  for (const StageId id : stages)
    bytes += byteSize(schedule.program.stages[id].type, elementCount(schedule.program.stages[id].extents));
  return bytes;
}

}  // namespace fusescope::memory
