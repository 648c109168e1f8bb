#include "optimizer/memory/ordering.h"

#include <algorithm>
#include <map>
#include <ranges>

namespace fusescope::memory {
namespace {

using TaskSet = std::uint64_t;

constexpr int longestPiece = 64;
constexpr std::size_t mostSets = 1000;
/// Sets of tasks that are tried, and tasks that are walked, in all.
constexpr std::int64_t mostWork = 1'000'000;

/// For each task, the earlier ones that write what it reads.
std::vector<std::vector<int>> prerequisitesOf(const Flow& flow) {
  std::vector<std::vector<int>> writers(flow.items.size());
  std::vector<std::vector<int>> before(flow.tasks.size());
  for (const auto& [place, task] : std::views::enumerate(flow.tasks)) {
    for (const int item : task.reads) before[place].append_range(writers[item]);
    for (const int item : task.writes) writers[item].push_back(static_cast<int>(place));
  }
  return before;
}

/// Finishes one branch before it starts the next, which undoes an order that goes layer by layer through many.
Flow branchByBranch(const Flow& flow) {
  const std::vector<std::vector<int>> before = prerequisitesOf(flow);
  std::vector<bool> isNeeded(flow.tasks.size());
  for (const int place : before | std::views::join) isNeeded[place] = true;
  Flow ordered{.items = flow.items};
  std::vector<bool> isDone(flow.tasks.size());
  for (int root = 0; root < std::ssize(flow.tasks); ++root) {
    if (isNeeded[root]) continue;
    for (std::vector<std::pair<int, std::size_t>> path{{root, 0}}; !path.empty();) {
      auto& [place, next] = path.back();
      if (next == before[place].size()) {
        ordered.tasks.push_back(flow.tasks[place]);
        isDone[place] = true;
        path.pop_back();
      } else if (const int source = before[place][next++]; !isDone[source]) {
        path.emplace_back(source, 0);
      }
    }
  }
  return ordered;
}

/// The tasks from `begin` up to `end`, whose order is searched.
class Piece {
 public:
  /// One that `isWide` is as long as it may be, wherever that cuts.
  Piece(const Flow& flow, int peakPlace, bool isWide) : m_flow(flow), m_touches(flow.touches()) {
    const int count = static_cast<int>(flow.tasks.size());
    m_begin = std::max(0, std::min(peakPlace - (longestPiece / 2), count - longestPiece));
    m_end = std::min(count, m_begin + longestPiece);
    if (!isWide) cutAround(peakPlace);
    const std::vector<std::vector<int>> before = prerequisitesOf(flow);
    for (int place = m_begin; place < m_end; ++place) {
      Move& move = m_moves.emplace_back(Move{.needs = setOf(before[place]), .scratch = flow.tasks[place].scratchBytes});
      for (const int id : flow.tasks[place].items()) {
        const std::vector<int>& places = m_touches[id];
        move.uses.push_back({flow.items[id].bytes, setOf(places), places.front() < m_begin,
                             places.back() >= m_end || flow.items[id].isOutput});
      }
    }
  }

  /// Empty if no order stays under `bound`. Adds what it does to `work`.
  [[nodiscard]] std::vector<Flow::Task> bestOrder(std::int64_t bound, std::int64_t& work) const {
    work += 4 * std::ssize(m_flow.tasks);
    std::vector<Level> levels{{{0, {.live = liveAtStart()}}}};
    while (levels.size() <= m_moves.size()) {
      work += std::ssize(levels.back()) * std::ssize(m_moves);
      levels.push_back(after(levels.back(), bound));
      if (levels.back().empty()) return {};
    }
    std::vector<Flow::Task> order;
    TaskSet done = levels.back().begin()->first;
    for (const Level& level : levels | std::views::drop(1) | std::views::reverse) {
      const int last = level.at(done).last;
      order.push_back(m_flow.tasks[m_begin + last]);
      done &= ~(TaskSet{1} << last);
    }
    std::ranges::reverse(order);
    return order;
  }

  [[nodiscard]] int begin() const { return m_begin; }

 private:
  struct Use {
    std::int64_t bytes = 0;
    TaskSet users = 0;
    bool isOlder = false;  ///< than the piece
    bool outlives = false;
  };
  /// A task of the piece.
  struct Move {
    TaskSet needs = 0;
    std::int64_t scratch = 0;
    std::vector<Use> uses;
  };
  /// The best way to have done a set of tasks.
  struct State {
    std::int64_t live = 0;
    std::int64_t peak = 0;
    int last = none;
  };
  using Level = std::map<TaskSet, State>;

  /// At the nearest of the narrowest places on either side.
  void cutAround(int place) {
    const int count = static_cast<int>(m_flow.tasks.size());
    StepSums crossing(count + 1);
    for (const auto& [item, places] : std::views::zip(m_flow.items, m_touches)) {
      if (item.bytes > 0 && !places.empty()) crossing.add(places.front() + 1, item.isOutput ? count : places.back(), 1);
    }
    const std::vector<std::int64_t> widths = crossing.sums();
    const auto width = [&](int cut) { return cut == count ? 0 : widths[cut]; };
    const int earliest = std::max(0, place + 1 - (longestPiece / 2));
    m_begin = std::ranges::min(std::views::iota(earliest, place + 1) | std::views::reverse, {},
                               [&](int cut) { return std::max<std::int64_t>(width(cut), cut > 0 ? 1 : 0); });
    m_end = std::ranges::min(std::views::iota(place + 1, std::min(count, m_begin + longestPiece) + 1), {},
                             [&](int cut) { return std::max<std::int64_t>(width(cut), 1); });
  }

  [[nodiscard]] TaskSet setOf(const std::vector<int>& places) const {
    TaskSet set = 0;
    for (const int place : places) set |= place >= m_begin && place < m_end ? TaskSet{1} << (place - m_begin) : 0;
    return set;
  }

  [[nodiscard]] std::int64_t liveAtStart() const {
    std::int64_t live = 0;
    for (const auto& [item, places] : std::views::zip(m_flow.items, m_touches)) {
      if (!places.empty() && places.front() < m_begin && (item.isOutput || places.back() >= m_begin))
        live += item.bytes;
    }
    return live;
  }

  [[nodiscard]] State advanced(State state, TaskSet done, int task) const {
    const TaskSet doneThen = done | (TaskSet{1} << task);
    std::int64_t freed = 0;
    for (const Use& use : m_moves[task].uses) {
      if (!use.isOlder && (use.users & done) == 0) state.live += use.bytes;
      if (!use.outlives && (use.users & ~doneThen) == 0) freed += use.bytes;
    }
    return {state.live - freed, std::max(state.peak, state.live + m_moves[task].scratch), task};
  }

  [[nodiscard]] Level after(const Level& level, std::int64_t bound) const {
    Level next;
    for (const auto& [done, state] : level) {
      for (int task = 0; task < std::ssize(m_moves); ++task) {
        const TaskSet own = TaskSet{1} << task;
        if ((done & own) != 0 || (m_moves[task].needs & ~done) != 0) continue;
        const State reached = advanced(state, done, task);
        if (reached.peak >= bound) continue;
        const auto [known, isNew] = next.try_emplace(done | own, reached);
        if (!isNew && reached.peak < known->second.peak) known->second = reached;
      }
    }
    if (next.size() <= mostSets) return next;
    std::vector<std::pair<TaskSet, State>> ranked(next.begin(), next.end());
    std::ranges::stable_sort(ranked, {}, [](const auto& entry) { return entry.second.live; });
    return {ranked.begin(), ranked.begin() + mostSets};
  }

  const Flow& m_flow;
  std::vector<std::vector<int>> m_touches;
  int m_begin = 0;
  int m_end = 0;
  std::vector<Move> m_moves;
};

}  // namespace

Flow withLowestPeak(const Flow& flow) {
  if (flow.tasks.empty()) return flow;
  const std::int64_t before = flow.peak();
  Flow best = branchByBranch(flow);
  if (best.peak() >= before) best = flow;
  bool isWide = false;
  for (std::int64_t work = 0; work < mostWork;) {
    const std::vector<std::int64_t> live = best.liveBytes();
    const auto peak = std::ranges::max_element(live);
    const Piece piece(best, static_cast<int>(peak - live.begin()), isWide);
    const std::vector<Flow::Task> order = piece.bestOrder(*peak, work);
    if (order.empty() && isWide) break;
    isWide = order.empty();
    std::ranges::copy(order, best.tasks.begin() + piece.begin());
  }
  return best.peak() < before ? best : flow;
}

}  // namespace fusescope::memory
