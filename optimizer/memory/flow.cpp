#include "optimizer/memory/flow.h"

#include <algorithm>
#include <numeric>
#include <ranges>

#include "model/distinct.h"

namespace fusescope::memory {
namespace {

std::int64_t usualBytesOf(const TensorType& type) {
  constexpr std::int64_t openSize = 16;
  constexpr std::int64_t mostElements = std::int64_t{1} << 40U;  // so that no sum overflows
  Extents extents;
  for (const Dim& size : type.shape.value_or(Shape())) extents.push_back(size.number().value_or(openSize));
  return byteSize(type.element, std::clamp<std::int64_t>(elementCount(extents), 0, mostElements));
}

}  // namespace

std::vector<int> Flow::Task::items() const {
  std::vector<int> all = reads;
  all.append_range(writes);
  sortWithoutRepeats(all);
  return all;
}

std::vector<std::vector<int>> Flow::touches() const {
  std::vector<std::vector<int>> places(items.size());
  for (const auto& [place, task] : std::views::enumerate(tasks)) {
    for (const int item : task.items()) places[item].push_back(static_cast<int>(place));
  }
  return places;
}

std::vector<std::int64_t> Flow::liveBytes() const {
  StepSums live(tasks.size());
  for (const auto& [item, places] : std::views::zip(items, touches())) {
    if (!places.empty())
      live.add(places.front(), item.isOutput ? static_cast<int>(tasks.size()) - 1 : places.back(), item.bytes);
  }
  for (int place = 0; place < std::ssize(tasks); ++place) live.add(place, place, tasks[place].scratchBytes);
  return live.sums();
}

std::int64_t Flow::peak() const { return tasks.empty() ? 0 : std::ranges::max(liveBytes()); }

Flow flowOf(const Graph& graph) {
  Flow flow;
  for (const auto& [id, value] : std::views::enumerate(graph.values))
    flow.items.push_back({.isOutput = value.isOutput, .origin = static_cast<int>(id)});
  std::vector<bool> varies(graph.values.size());
  for (const ValueId input : graph.inputs) varies[input] = true;
  for (const auto& [id, node] : std::views::enumerate(graph.nodes)) {
    Flow::Task task{.source = static_cast<int>(id), .reads = node.inputs, .writes = node.outputs};
    task.reads.append_range(node.captures);
    std::erase(task.reads, none);
    std::erase(task.writes, none);
    if (std::ranges::any_of(task.reads, [&](ValueId input) { return varies[input]; })) {
      for (const ValueId output : task.writes) {
        varies[output] = true;
        flow.items[output].bytes = usualBytesOf(graph.values[output].type);
      }
    }
    flow.tasks.push_back(std::move(task));
  }
  return flow;
}

std::vector<std::int64_t> StepSums::sums() const {
  std::vector<std::int64_t> all(m_changes.size() - 1);
  std::partial_sum(m_changes.begin(), m_changes.end() - 1, all.begin());
  return all;
}

}  // namespace fusescope::memory
