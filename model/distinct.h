#pragma once

#include <algorithm>
#include <string>
#include <vector>

#include "model/text.h"

namespace fusescope {

template <class T>
void sortWithoutRepeats(std::vector<T>& items) {
  if (!std::ranges::is_sorted(items)) std::ranges::sort(items);
  items.erase(std::ranges::unique(items).begin(), items.end());
}

/// `wanted`, or else the first of "wanted_2", "wanted_3" and so on that is not taken. It then is.
template <class Set>
std::string claimName(Set& taken, const std::string& wanted, int firstSuffix = 2) {
  std::string name = wanted;
  for (int suffix = firstSuffix; !taken.insert(name).second; ++suffix) name = formatted("{}_{}", wanted, suffix);
  return name;
}

}  // namespace fusescope
