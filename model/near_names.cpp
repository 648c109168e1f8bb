#include "model/near_names.h"

#include <algorithm>
#include <cctype>
#include <numeric>
#include <set>
#include <vector>

#include "model/text.h"

namespace fusescope {
namespace {

/// Levenshtein's, ignoring case.
std::size_t editDistance(std::string_view a, std::string_view b) {
  std::vector<std::size_t> row(b.size() + 1);
  std::ranges::iota(row, 0);
  for (const unsigned char letter : a) {
    std::size_t diagonal = row[0]++;
    for (std::size_t j = 1; j < row.size(); ++j) {
      const bool same = std::tolower(letter) == std::tolower(static_cast<unsigned char>(b[j - 1]));
      diagonal = std::exchange(row[j], std::min({row[j] + 1, row[j - 1] + 1, diagonal + (same ? 0 : 1)}));
    }
  }
  return row.back();
}

}  // namespace

std::string suggestion(std::string_view unknown, std::span<const std::string_view> names) {
  constexpr std::size_t longestCompared = 256;
  constexpr std::size_t mostSuggested = 3;
  if (unknown.empty() || unknown.size() > longestCompared) return {};

  const std::size_t limit = std::max<std::size_t>(2, unknown.size() / 4);
  std::set<std::pair<std::size_t, std::string_view>> nearest;
  for (const std::string_view name : names) {
    if (name.empty() || name.size() > longestCompared) continue;
    const std::size_t distance = editDistance(unknown, name);
    if (distance <= limit || name.contains(unknown)) nearest.emplace(distance, name);
    if (nearest.size() > mostSuggested) nearest.erase(std::prev(nearest.end()));
  }
  if (nearest.empty()) return {};
  return formatted("; did you mean {}?",
                   joined(nearest, " or ", [](const auto& near) { return formatted("'{}'", near.second); }));
}

}  // namespace fusescope
