#include <algorithm>
#include <ranges>

#include "optimizer/clusters.h"

namespace fusescope {

std::vector<int> writersOf(const Draft& draft, StageId stage) {
  std::vector<int> writers;
  for (std::vector<StageId> pending{stage}; !pending.empty();) {
    const StageId id = pending.back();
    pending.pop_back();
    const kernel::Stage& source = draft.stage(id);
    if (draft.notes[id].kernel != none) {
      writers.push_back(draft.notes[id].kernel);
    } else if (source.concatenation) {
      pending.append_range(source.concatenation->parts);
    } else if (source.body) {
      pending.push_back(source.body->stage);
    }
  }
  return writers;
}

void orderKernels(Draft& draft) {
  std::vector<Kernel>& kernels = draft.schedule.kernels;
  // Kernels run in the order of their results, but the copies that were added later run just before their first reader.
  std::vector<int> byResult = rowMajorOrder(kernels.size());
  std::ranges::sort(byResult, {}, [&](int id) { return std::ranges::min(kernels[id].writes); });
  std::vector<int> places(kernels.size(), none);
  std::vector<int> order;
  for (const int root : byResult) {
    for (std::vector<int> pending{root}; !pending.empty();) {
      const int id = pending.back();
      const std::size_t waiting = pending.size();
      for (const StageId stage : places[id] == none ? kernels[id].reads() : std::vector<StageId>()) {
        for (const int writer : writersOf(draft, stage)) {
          if (places[writer] == none) pending.push_back(writer);
        }
      }
      if (pending.size() > waiting) continue;
      pending.pop_back();
      if (places[id] != none) continue;
      places[id] = static_cast<int>(order.size());
      order.push_back(id);
    }
  }

  std::vector<Kernel> ordered;
  for (const int id : order) {
    Kernel& launch = kernels[id];
    const bool continues = !ordered.empty() && launch.node != none && ordered.back().node == launch.node;
    launch.cluster = (ordered.empty() ? -1 : ordered.back().cluster) + (continues ? 0 : 1);
    ordered.push_back(std::move(launch));
  }
  kernels = std::move(ordered);
  for (Draft::Notes& notes : draft.notes) {
    if (notes.kernel != none) notes.kernel = places[notes.kernel];
  }
}

}  // namespace fusescope
