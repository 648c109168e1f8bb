#pragma once

#include <algorithm>
#include <vector>

namespace fusescope {

template <class T>
void sortWithoutRepeats(std::vector<T>& items) {
  std::ranges::sort(items);
  items.erase(std::ranges::unique(items).begin(), items.end());
}

}  // namespace fusescope
