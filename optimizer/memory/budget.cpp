#include "optimizer/memory/budget.h"

#include <algorithm>
#include <array>
#include <deque>
#include <ranges>

#include "optimizer/dfp/times.h"
#include "optimizer/memory/kernel_flow.h"
#include "optimizer/memory/mix.h"
#include "optimizer/memory/needs.h"
#include "optimizer/memory/passes.h"
#include "optimizer/memory/strategies.h"
#include "optimizer/memory/weights.h"

namespace fusescope::memory {
namespace {

using dfp::real;

/// Recomputing that no budget asks for may add this share to the estimated time.
constexpr double cheapRecomputing = 0.18;
/// With no budget, a plan may need this much more than a plain run, and take this share more time to stay there.
constexpr std::int64_t slackOverPlainRun = 1 << 20;
constexpr double timeToStayNear = 1.1;

/// What patches will leave of the tensors in use is not known while it is chosen what to evict, so several are guessed.
struct Guess {
  double busyShare = 1;
  double limitShare = 1;
};
constexpr auto guesses = std::to_array<Guess>({{1, 1}, {0.4, 1}, {0.1, 1}, {0.1, 0.75}, {0.1, 0.55}, {0.1, 0.35}});

bool isOnlyForBudgets(const Draft& formed) {
  return formed.thrift.limitsWinograd() || formed.thrift.copiedParts == Draft::Thrift::Parts::All;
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

  [[nodiscard]] Candidate attempt(Finisher& finisher, const Mix& mix) const {
    throwIfCancelled(m_stop);
    return finisher.finish(mix);
  }

  void formThriftyDrafts() {
    if (std::exchange(m_areFormed, true)) return;
    const Draft& plain = m_formed[0];
    using enum Draft::Thrift::Parts;
    bool hasParts = false;
    bool hasEarlyParts = false;
    for (StageId id = 0; id < plain.stageCount(); ++id) {
      const auto& concatenation = plain.stage(id).concatenation;
      if (!concatenation || !plain.notes[id].isNeeded) continue;
      hasParts = true;
      hasEarlyParts |=
          std::ranges::any_of(concatenation->parts, [&](StageId part) { return isEarlyPart(plain, part, id); });
    }
    if (hasEarlyParts) m_formed.push_back(m_form({.copiedParts = Early}));
    if (m_choices.budget == 0) return;
    if (hasParts) m_formed.push_back(m_form({.copiedParts = All}));
    if (plain.winogradSizes.empty()) return;
    for (const std::int64_t size : {2, 0}) m_formed.push_back(m_form({hasEarlyParts ? Early : None, size}));
    if (hasParts) m_formed.push_back(m_form({All, 0}));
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
    mix.streamsAllThatHelps = m_strategies.streamWeights == Reach::Wherever;
    return mix;
  }

  Candidate withNoBudget() {
    Candidate best = Finisher(m_formed[0]).finish(switchedOn(m_formed[0]));
    if (std::ranges::contains(std::array{m_strategies.recompute, m_strategies.swap, m_strategies.patches},
                              Reach::Wherever)) {
      formThriftyDrafts();
      for (const Draft& formed : m_formed | std::views::drop(1)) {
        if (isOnlyForBudgets(formed)) continue;
        if (Candidate other = Finisher(formed).finish(switchedOn(formed)); other.bytes < best.bytes)
          best = std::move(other);
      }
      return best;
    }
    if (!m_strategies.staysNearPlainRun || best.draft->schedule.arenaBytes <= slackOverPlainRun) return best;
    const std::int64_t near = flowOf(m_formed[0].graph).peak() + slackOverPlainRun;
    if (best.draft->schedule.arenaBytes <= near) return best;
    formThriftyDrafts();
    double mostTime = timeToStayNear * best.time;
    for (const Draft& formed : m_formed) {
      if (isOnlyForBudgets(formed)) continue;
      Mix mix = switchedOn(formed);
      mix.patching = {.patches = m_strategies.patches != Reach::Never && !usesGpu(formed.schedule), .isStrict = false};
      Finisher finisher(formed);
      if (Candidate other = withArenaOf(near, finisher, mix); other.draft && other.time < mostTime) {
        mostTime = other.time;
        best = std::move(other);
      }
    }
    return best;
  }

  /// The arena may come out larger than the bytes that are alive. Then those are brought lower.
  [[nodiscard]] Candidate withArenaOf(std::int64_t bytes, Finisher& finisher, Mix mix) const {
    constexpr int mostTries = 3;
    for (std::int64_t limit = bytes, tries = 0; limit > 0 && tries < mostTries; ++tries) {
      mix.patching.limit = limit;
      mix.eviction.limit = static_cast<std::int64_t>(mix.limitShare * real(limit));
      Candidate candidate = attempt(finisher, mix);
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
    Finisher finisher(formed);
    for (const std::int64_t room : roomsForArena(formed, budget)) {
      for (Mix mix : mixesFor(formed)) {
        if (mayStream()) mix.arenaAndWeights = budget - portBytesOf(formed);
        mix.streamsAllThatHelps = m_strategies.streamWeights == Reach::Wherever;
        if (Candidate candidate = withArenaOf(room, finisher, mix); candidate.bytes <= budget)
          best.keepQuicker(std::move(candidate));
        if (best.draft && wanted == Wanted::Any) return best;
      }
    }
    return best;
  }

  [[nodiscard]] Candidate within(std::int64_t budget, Wanted wanted) const {
    Candidate best;
    for (const Draft& formed : m_formed) {
      // The leanest kernels are quicker only where they spare weights from being streamed.
      const bool isLastResort = wanted == Wanted::Any || (isOnlyForBudgets(formed) && !m_choices.countsTotal);
      if (!best.draft || !isLastResort) best.keepQuicker(within(budget, formed, wanted));
    }
    return best;
  }

  /// It does not depend on the budget, so the least that is named is met when it is asked for.
  [[nodiscard]] Candidate leanest(Candidate best) const {
    for (const Draft& formed : m_formed) {
      Finisher finisher(formed);
      for (Mix mix : mixesFor(formed)) {
        mix.patching.settles = true;
        if (mayStream()) mix.arenaAndWeights = 0;
        if (Candidate lean = attempt(finisher, mix); lean.draft && lean.bytes < best.bytes) best = std::move(lean);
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

}  // namespace fusescope::memory
