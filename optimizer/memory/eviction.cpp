#include "optimizer/memory/eviction.h"

#include <algorithm>
#include <map>
#include <optional>
#include <ranges>

namespace fusescope::memory {
namespace {

/// How many tasks back a recomputation may start.
constexpr int longestChain = 6;
/// A tensor that is used again within so many tasks is busy, and does not wait.
constexpr int busyTasks = 4;
constexpr std::int64_t leastEvictedBytes = 1024;

/// A way not to keep `item` from the task at `from` to that at `to`.
struct Eviction {
  int item = none;
  int from = 0;
  int to = 0;
  std::vector<int> remade;    ///< origins, sources first; empty for a swap
  std::map<int, int> reused;  ///< from the other origins that those need to the items that hold them
  std::int64_t freedBytes = 0;
  std::int64_t largestStep = 0;  ///< of what is remade only on the way
  double time = 0;
};

class Evictor {
 public:
  explicit Evictor(Flow& flow) : m_flow(flow), m_makers(flow.items.size()) {
    std::vector<bool> isKnown;
    for (Flow::Task task : flow.tasks) {
      isKnown.resize(std::max<std::size_t>(isKnown.size(), task.source + 1));
      if (isKnown[task.source]) continue;
      isKnown[task.source] = true;
      for (std::vector<int>* list : {&task.reads, &task.writes}) {
        for (int& item : *list) item = flow.items[item].origin;
      }
      for (const int origin : task.writes) m_makers[origin].push_back(task);
    }
    survey();
  }

  /// What each task would have in use if patches left only a share of the busy tensors.
  [[nodiscard]] std::vector<std::int64_t> pressure(double busyShare) const {
    std::vector<std::int64_t> live = m_flow.liveBytes();
    if (busyShare >= 1) return live;
    StepSums busy(live.size());
    for (const auto& [item, places] : std::views::zip(m_flow.items, m_touches)) {
      if (item.isOutput) continue;
      for (const auto& [number, place] : std::views::enumerate(places)) {
        const bool goesOn = number + 1 < std::ssize(places) && places[number + 1] - place <= busyTasks;
        busy.add(place, goesOn ? places[number + 1] - 1 : place, item.bytes);
      }
    }
    for (auto&& [bytes, part, task] : std::views::zip(live, busy.sums(), m_flow.tasks))
      bytes -= static_cast<std::int64_t>((1 - busyShare) * static_cast<double>(part + task.scratchBytes));
    return live;
  }

  /// The items that wait while the task at `place` runs, as evictions by swapping.
  [[nodiscard]] std::vector<Eviction> waitingAt(int place, int shortestWait) const {
    std::vector<Eviction> waits;
    for (const auto& [id, places] : std::views::enumerate(m_touches)) {
      const Flow::Item& item = m_flow.items[id];
      if (item.isOutput || item.bytes < leastEvictedBytes) continue;
      const auto next = std::ranges::lower_bound(places, place);
      if (next == places.begin() || next == places.end() || *next == place || *next - next[-1] < shortestWait) continue;
      waits.push_back({.item = static_cast<int>(id), .from = next[-1], .to = *next, .freedBytes = item.bytes});
    }
    return waits;
  }

  /// The same wait bridged by computing again, from ever further back. What is freed is as at `place`.
  [[nodiscard]] std::vector<Eviction> recomputations(const Eviction& wait, int place) const {
    const auto writesIt = [&](int user) {
      return user >= wait.to && std::ranges::contains(m_flow.tasks[user].writes, wait.item);
    };
    const int origin = m_flow.items[wait.item].origin;
    if (!canRemake(origin) || std::ranges::any_of(m_touches[wait.item], writesIt)) return {};
    std::vector<Eviction> ways;
    for (int depth = 0; depth <= longestChain; ++depth) {
      Eviction way = wait;
      remake(origin, depth, place, way);
      if (!ways.empty() && way.remade == ways.back().remade) break;
      ways.push_back(std::move(way));
    }
    return ways;
  }

  void apply(const Eviction& eviction) {
    std::map<int, int> holders = eviction.reused;
    std::vector<Flow::Task> repeats;
    for (const int origin : eviction.remade) {
      holders[origin] = addCopy(origin, none);
      for (Flow::Task task : m_makers[origin]) {
        for (std::vector<int>* list : {&task.reads, &task.writes}) {
          for (int& item : *list) item = holders.at(item);
        }
        repeats.push_back(std::move(task));
      }
    }
    const int origin = m_flow.items[eviction.item].origin;
    const int copy = repeats.empty() ? addCopy(origin, eviction.item) : holders.at(origin);
    for (Flow::Task& task : m_flow.tasks | std::views::drop(eviction.to)) {
      std::ranges::replace(task.reads, eviction.item, copy);
      std::ranges::replace(task.writes, eviction.item, copy);
    }
    // What was swapped out after the item's last use now comes from the copy.
    for (Flow::Item& later : m_flow.items | std::views::take(copy)) {
      if (later.swapOf == eviction.item) later.swapOf = copy;
    }
    m_flow.tasks.insert_range(m_flow.tasks.begin() + eviction.to, repeats);
    dropIdleTasks();
    survey();
  }

  [[nodiscard]] const std::vector<int>& touchesOf(int item) const { return m_touches[item]; }

 private:
  void survey() {
    m_touches = m_flow.touches();
    // An item that has lost all its readers need not come back, and a later copy comes from the one before it.
    for (Flow::Item& item : m_flow.items) {
      while (item.swapOf != none && m_touches[item.swapOf].empty()) item.swapOf = m_flow.items[item.swapOf].swapOf;
    }
    for (auto&& [item, places] : std::views::zip(m_flow.items, m_touches)) {
      if (places.empty()) item.swapOf = none;
    }
    m_copies.assign(m_makers.size(), {});
    m_isSwappedOut.assign(m_flow.items.size(), false);
    for (const auto& [id, item] : std::views::enumerate(m_flow.items)) {
      if (!m_touches[id].empty()) m_copies[item.origin].push_back(static_cast<int>(id));
      if (item.swapOf != none) m_isSwappedOut[item.swapOf] = true;
    }
  }

  int addCopy(int origin, int swapOf) {
    m_flow.items.push_back({.bytes = m_flow.items[origin].bytes, .origin = origin, .swapOf = swapOf});
    return static_cast<int>(m_flow.items.size()) - 1;
  }

  /// Those whose results were only wanted where they are now computed again.
  void dropIdleTasks() {
    std::vector<bool> isWanted(m_flow.items.size());
    for (const auto& [id, item] : std::views::enumerate(m_flow.items)) {
      if (item.isOutput) isWanted[id] = true;
      if (item.swapOf != none) isWanted[item.swapOf] = true;
    }
    std::vector<int> instances;
    for (const Flow::Task& task : m_flow.tasks) {
      instances.resize(std::max<std::size_t>(instances.size(), task.source + 1));
      ++instances[task.source];
    }
    for (Flow::Task& task : m_flow.tasks | std::views::reverse) {
      if (instances[task.source] > 1 && std::ranges::none_of(task.writes, [&](int item) { return isWanted[item]; })) {
        --instances[std::exchange(task.source, none)];
        continue;
      }
      for (const int item : task.reads) isWanted[item] = true;
    }
    std::erase_if(m_flow.tasks, [](const Flow::Task& task) { return task.source == none; });
  }

  [[nodiscard]] bool canRemake(int origin) const {
    return !m_makers[origin].empty() && std::ranges::all_of(m_makers[origin], &Flow::Task::canRepeat);
  }

  /// The copy that can be read at `place` at the least cost: one that is alive, or else the last that was. If that
  /// one has been swapped out, it is the copy that it comes back into.
  [[nodiscard]] int holderOf(int origin, int place) const {
    int holder = origin;
    int lastUse = none;
    for (const int copy : m_copies[origin]) {
      if (m_touches[copy].front() < place && m_touches[copy].back() > lastUse) {
        holder = copy;
        lastUse = m_touches[copy].back();
      }
    }
    if (lastUse >= place || !m_isSwappedOut[holder]) return holder;
    return static_cast<int>(std::ranges::find(m_flow.items, holder, &Flow::Item::swapOf) - m_flow.items.begin());
  }

  // Recurses no deeper than `depth`.
  void remake(int origin, int depth, int place, Eviction& way) const {
    for (const Flow::Task& maker : m_makers[origin]) {
      way.time += maker.time;
      for (const int source : maker.reads) {
        if (source == origin || way.reused.contains(source) || std::ranges::contains(way.remade, source)) continue;
        const int holder = holderOf(source, way.to);
        const Flow::Item& item = m_flow.items[holder];
        const bool isThere = item.bytes == 0 || item.isOutput || m_touches[holder].back() >= place;
        if (!isThere && depth > 0 && m_makers[source].size() == 1 && canRemake(source)) {
          way.largestStep = std::max(way.largestStep, item.bytes);
          remake(source, depth - 1, place, way);
        } else {
          way.reused[source] = holder;
          if (!isThere) way.freedBytes -= item.bytes;
        }
      }
    }
    way.remade.push_back(origin);
  }

  Flow& m_flow;
  std::vector<std::vector<Flow::Task>> m_makers;  ///< of each origin, in terms of origins
  std::vector<std::vector<int>> m_touches;
  std::vector<std::vector<int>> m_copies;  ///< of each origin, itself included
  std::vector<bool> m_isSwappedOut;
};

/// The eviction that takes most off the top of the pressure for its time.
std::optional<Eviction> bestEviction(const Evictor& evictor, const std::vector<std::int64_t>& pressure,
                                     const EvictionGoal& goal) {
  const auto peak = std::ranges::max_element(pressure);
  const auto place = static_cast<int>(peak - pressure.begin());
  const std::int64_t level = std::max(goal.limit, *peak / 4 * 3);
  std::vector<int> highBefore{0};
  for (const std::int64_t bytes : pressure) highBefore.push_back(highBefore.back() + (bytes > level ? 1 : 0));

  std::optional<Eviction> best;
  double bestWorth = 0;
  const auto consider = [&](const Eviction& way) {
    const double relief =
        static_cast<double>(std::min(way.freedBytes, *peak - level)) * (highBefore[way.to] - highBefore[way.from + 1]);
    if (const double worth = relief / (way.time + 1); worth > bestWorth) {
      best = way;
      bestWorth = worth;
    }
  };
  for (Eviction wait : evictor.waitingAt(place, goal.busyShare < 1 ? busyTasks + 1 : 2)) {
    for (const Eviction& way : goal.recomputes ? evictor.recomputations(wait, place) : std::vector<Eviction>()) {
      const bool makesAPeak =
          goal.busyShare >= 1 && way.largestStep > 0 && pressure[way.to - 1] + way.largestStep > *peak;
      if (!makesAPeak && way.time <= goal.mostRepeatedTime) consider(way);
    }
    wait.time = goal.swapByteCost * static_cast<double>(wait.freedBytes);
    if (goal.swaps) consider(wait);
  }
  return best;
}

}  // namespace

void evictToFit(Flow& flow, const EvictionGoal& goal) {
  constexpr std::int64_t mostWork = 2'000'000;  // each round walks all tasks
  constexpr int mostRoundsWithNoGain = 24;
  if (flow.tasks.empty() || (!goal.recomputes && !goal.swaps)) return;
  Flow trial = flow;
  Evictor evictor(trial);
  EvictionGoal left = goal;
  std::int64_t lowest = INT64_MAX;
  for (std::int64_t work = 0, idle = 0; work < mostWork && idle < mostRoundsWithNoGain; ++idle) {
    const std::vector<std::int64_t> pressure = evictor.pressure(goal.busyShare);
    if (const std::int64_t peak = std::ranges::max(pressure); peak < lowest) {
      lowest = peak;
      flow = trial;
      idle = 0;
    }
    const std::optional<Eviction> best = lowest > goal.limit ? bestEviction(evictor, pressure, left) : std::nullopt;
    if (!best) return;
    if (!best->remade.empty()) left.mostRepeatedTime -= best->time;
    evictor.apply(*best);
    work += std::ssize(trial.tasks);
  }
}

bool evictItem(Flow& flow, int item, bool bySwapping) {
  Evictor evictor(flow);
  Eviction wait{.item = item, .freedBytes = flow.items[item].bytes};
  for (const auto [from, to] : evictor.touchesOf(item) | std::views::pairwise) {
    if (to - from > wait.to - wait.from) std::tie(wait.from, wait.to) = std::pair(from, to);
  }
  if (wait.to - wait.from < 2 || wait.freedBytes == 0 || flow.items[item].isOutput) return false;
  const std::vector<Eviction> ways =
      bySwapping ? std::vector{wait} : evictor.recomputations(wait, (wait.from + wait.to) / 2);
  if (ways.empty()) return false;
  evictor.apply(std::ranges::max(ways, {}, &Eviction::freedBytes));
  return true;
}

}  // namespace fusescope::memory
