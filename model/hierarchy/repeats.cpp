#include "model/hierarchy/repeats.h"

#include <algorithm>
#include <map>
#include <ranges>
#include <unordered_map>

namespace fusescope {
namespace {

constexpr int shortestPattern = 3;
constexpr int periodsTried = 8;
/// Each round takes one length of pattern, and looks for others only in what that leaves.
constexpr int searchRounds = 6;

/// The commonest distances between like triples of tokens.
std::vector<int> likelyPeriods(std::span<const std::uint64_t> tokens, Stretch within) {
  std::unordered_map<std::uint64_t, int> lastSeen;
  std::map<int, int> votes;
  for (int i = within.begin; i + 2 < within.end; ++i) {
    const auto [place, isNew] = lastSeen.try_emplace((tokens[i] * 31 + tokens[i + 1]) * 31 + tokens[i + 2], i);
    const int distance = i - std::exchange(place->second, i);
    if (distance >= shortestPattern) ++votes[distance];
  }
  auto periods = votes | std::views::keys | std::ranges::to<std::vector>();
  std::ranges::stable_sort(periods, std::greater(), [&](int period) { return votes[period]; });
  periods.resize(std::min<std::size_t>(periods.size(), periodsTried));
  return periods;
}

/// The stretches in which every token comes again one period later, for two periods or more.
std::vector<Stretch> periodicRuns(std::span<const std::uint64_t> tokens, Stretch within, int period) {
  std::vector<Stretch> runs;
  for (int begin = within.begin; begin + 2 * period <= within.end;) {
    int end = begin + period;
    while (end < within.end && tokens[end] == tokens[end - period]) ++end;
    if (end - begin >= 2 * period) {
      runs.push_back({begin, end});
      begin = end;
    } else {
      begin = end - period + 1;
    }
  }
  return runs;
}

/// Where the first copy of a run begins. Losing a copy is worth a cut through fewer values.
int bestStart(std::span<const int> widths, Stretch run, int period) {
  const int last = std::min(run.begin + period - 1, run.end - 2 * period);
  return std::ranges::min(std::views::iota(run.begin, last + 1), {}, [&](int start) { return widths[start + period]; });
}

std::vector<Stretch> copiesOfBestPattern(std::span<const std::uint64_t> tokens, std::span<const int> widths,
                                         Stretch within) {
  std::vector<Stretch> best;
  int bestSaving = 0;
  for (const int period : likelyPeriods(tokens, within)) {
    std::vector<Stretch> copies;
    int saving = 0;  // the tokens that are told by an earlier copy, so a pattern beats its own double
    for (const Stretch run : periodicRuns(tokens, within, period)) {
      saving += run.size() - period;
      for (int at = bestStart(widths, run, period); at + period <= run.end; at += period) {
        copies.push_back({at, at + period});
      }
    }
    if (saving > bestSaving) {
      bestSaving = saving;
      best = std::move(copies);
    }
  }
  return best;
}

}  // namespace

std::vector<Stretch> findRepeats(std::span<const std::uint64_t> tokens, std::span<const int> widths) {
  std::vector<Stretch> found;
  std::vector<Stretch> left{{0, static_cast<int>(tokens.size())}};
  for (int round = 0; round < searchRounds; ++round) {
    for (Stretch rest : std::exchange(left, {})) {
      const std::vector<Stretch> copies = copiesOfBestPattern(tokens, widths, rest);
      for (const Stretch copy : copies) {
        if (copy.begin > rest.begin) left.push_back({rest.begin, copy.begin});
        found.push_back(copy);
        rest.begin = copy.end;
      }
      if (!copies.empty()) left.push_back(rest);
    }
  }
  std::ranges::sort(found, {}, &Stretch::begin);
  return found;
}

std::vector<Stretch> cutAtNarrowPoints(std::span<const int> widths, int longest) {
  const int count = static_cast<int>(widths.size());
  std::vector<Stretch> stretches;
  int begin = 0;
  while (count - begin > longest) {
    const int last = std::min(begin + longest, count - longest / 4);
    const int cut = std::ranges::min(std::views::iota(begin + longest / 2, last + 1) | std::views::reverse, {},
                                     [&](int place) { return widths[place]; });
    stretches.push_back({std::exchange(begin, cut), cut});
  }
  stretches.push_back({begin, count});
  return stretches;
}

}  // namespace fusescope
