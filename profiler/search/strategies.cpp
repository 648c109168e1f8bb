#include "profiler/search/strategies.h"

#include <algorithm>
#include <ranges>

#include "model/text.h"

namespace fusescope::search {
namespace {

Selection stretchOf(std::size_t first, std::size_t count) {
  return std::views::iota(first, first + count) | std::ranges::to<Selection>();
}

Selection fromEnd(std::size_t taken, std::size_t count, SearchDirection direction) {
  return stretchOf(direction == SearchDirection::Forward ? 0 : count - taken, taken);
}

bool attemptFromEnd(std::size_t taken, std::size_t count, SearchDirection direction, const Attempt& attempt) {
  return attempt(fromEnd(taken, count, direction),
                 formatted("the {} {} kept", direction == SearchDirection::Forward ? "first" : "last", taken));
}

/// From the least promising up, in groups that halve when they are refused and double while they are not. So a long
/// stretch of needless remedies goes in a few runs, and a necessary one costs about one.
Selection giveBack(Selection kept, std::size_t group, const Attempt& attempt) {
  constexpr int patience = 16;  // after so many necessary ones in a row, those that rank above them are taken to be so
  std::size_t untried = kept.size();
  int refusals = 0;
  bool wasGiven = false;
  while (untried > 0 && refusals < patience) {
    group = std::clamp<std::size_t>(group, 1, untried);
    Selection fewer = kept;
    const auto end = fewer.begin() + static_cast<std::ptrdiff_t>(untried);
    fewer.erase(end - static_cast<std::ptrdiff_t>(group), end);
    const bool isGiven = attempt(fewer, formatted("{} given back", group));
    if (isGiven) {
      kept = std::move(fewer);
      untried -= group;
      refusals = 0;
      if (wasGiven) group *= 2;
    } else if (group > 1) {
      group /= 2;
    } else {
      --untried;
      ++refusals;
    }
    wasGiven = isGiven;
  }
  return kept;
}

}  // namespace

std::optional<Selection> worstFirst(std::size_t count, std::size_t urgent, const Attempt& attempt) {
  std::size_t tooFew = 0;
  for (std::size_t more = urgent > 0 ? 0 : 1; tooFew < count; more = std::max<std::size_t>(2 * more, 1)) {
    const std::size_t taken = std::min(urgent + more, count);
    if (attempt(stretchOf(0, taken), formatted("the worst {} kept", taken)))
      return giveBack(stretchOf(0, taken), more == 0 ? 1 : (taken - tooFew) / 2, attempt);
    tooFew = taken;
  }
  return std::nullopt;
}

std::optional<Selection> bisect(std::size_t count, SearchDirection direction, const Attempt& attempt) {
  if (count == 0 || !attemptFromEnd(count, count, direction, attempt)) return std::nullopt;
  std::size_t tooFew = 0;
  std::size_t enough = count;
  while (enough - tooFew > 1) {
    const std::size_t middle = (tooFew + enough) / 2;
    (attemptFromEnd(middle, count, direction, attempt) ? enough : tooFew) = middle;
  }
  return fromEnd(enough, count, direction);
}

std::optional<Selection> linear(std::size_t count, SearchDirection direction, const Attempt& attempt) {
  for (std::size_t taken = 1; taken <= count; ++taken) {
    if (attemptFromEnd(taken, count, direction, attempt)) return fromEnd(taken, count, direction);
  }
  return std::nullopt;
}

}  // namespace fusescope::search
