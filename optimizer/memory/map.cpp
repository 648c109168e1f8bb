#include "optimizer/memory/map.h"

#include <algorithm>

#include "model/kernel/index.h"

namespace fusescope {

std::vector<int> blocksAliveAt(const MemoryMap& map, int step) {
  std::vector<int> alive;
  for (int place = 0; place < std::ssize(map.blocks); ++place) {
    if (map.blocks[place].firstStep <= step && step <= map.blocks[place].lastStep) alive.push_back(place);
  }
  std::ranges::stable_sort(alive, std::greater(), [&](int place) { return map.blocks[place].bytes; });
  return alive;
}

std::int64_t leastBudgetFor(std::int64_t bytes) { return kernel::roundUp(bytes, 1024); }

}  // namespace fusescope
