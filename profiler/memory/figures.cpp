#include "profiler/memory/figures.h"

#include <algorithm>
#include <array>

#include "model/text.h"
#include "model/units.h"
#include "optimizer/memory/options.h"
#include "profiler/memory/budget.h"

namespace fusescope {

std::vector<MemoryFigure> figuresOf(const MemoryMap& map, const MemoryTaken& taken) {
  using enum MemoryFigure::Role;
  using Side = MemoryMap::Side;
  const auto ofSides = [&](std::string_view name, std::string_view help, MemoryFigure::Role role, auto part) {
    MemoryFigure figure{name, help, role, std::invoke(part, map.host)};
    if (map.device) figure.device = std::invoke(part, *map.device);
    return figure;
  };
  MemoryFigure arena = ofSides("Arena", "Activations, tiles and scratch together", Sum, &Side::arena);
  MemoryFigure total = ofSides("Total", "All that the plan holds in memory", Sum, &Side::total);
  (map.countsTotal ? total : arena).isBudgeted = true;
  MemoryFigure bound{"Lower bound", "What is alive at the peak; no placing makes the arena smaller", Aside};
  (map.device ? bound.device : bound.host) = map.lowerBound;

  std::vector figures{
      ofSides("Activations", "Tensors between kernels, and the gaps among them", Part, &Side::activations),
      ofSides("Tiles", "Parts of tensors that never exist whole, of all threads at the peak", Part, &Side::tiles),
      ofSides("Scratch", "Packed and transformed operands, of all threads at the peak", Part, &Side::scratch),
      arena,
      bound,
      ofSides("Packed weights", "In the kernels' own layout; if streamed, the room that they pass through", Part,
              &Side::weights),
      ofSides("Inputs", "The model's inputs", Part, &Side::inputs),
      ofSides("Outputs", "The model's outputs", Part, &Side::outputs)};
  if (map.host.swapped > 0)
    figures.push_back(ofSides("Swapped", "Activations and weights that wait on the host", Part, &Side::swapped));
  figures.push_back(total);
  if (map.spilledBytes > 0)
    figures.push_back({"In a file", "Activations and weights that wait outside memory", Aside, map.spilledBytes});

  const auto ifKnown = [](std::int64_t bytes) { return bytes > 0 ? std::optional(bytes) : std::nullopt; };
  if (taken.host > 0 || taken.device > 0) {
    figures.push_back({"Measured",
                       map.device ? "The growth of the worker's resident memory, and what it allocated on the device"
                                  : "The growth of the worker's resident memory",
                       Measured, ifKnown(taken.host), ifKnown(taken.device)});
  }
  return figures;
}

std::string_view nameOf(MemoryMap::Block::Kind kind) {
  constexpr auto names =
      std::to_array<std::string_view>({"Activation", "Output", "Recomputed", "Swapped in", "Tiles", "Scratch"});
  return names[std::to_underlying(kind)];
}

std::string describeLife(const MemoryMap::Block& block) {
  const std::string first = formatInteger(block.firstStep + 1);
  const std::string steps = block.firstStep == block.lastStep
                                ? "step " + first
                                : formatted("steps {}–{}", first, formatInteger(block.lastStep + 1));
  return block.isInPlace ? steps + ", in place" : steps;
}

std::string describeStep(const Plan& plan, int step) {
  const std::vector<MemoryMap::Step>& steps = plan.memory->steps;
  if (step >= std::ssize(steps)) return "no step";
  const Cluster& cluster = plan.clusters.at(steps[step].cluster);
  return formatted("step {} of {}, {} '{}'", formatInteger(step + 1), formatInteger(std::ssize(steps)), cluster.summary,
                   cluster.name);
}

std::string describeWaste(const MemoryMap& map) {
  const std::int64_t waste = map.budgeted().arena() - map.lowerBound;
  if (waste <= 0 || map.lowerBound == 0) return "at its lower bound";
  return formatPercent(static_cast<double>(waste) / static_cast<double>(map.lowerBound)) + " over its lower bound";
}

std::string_view titleOfStrategy(std::string_view name) {
  const auto found = std::ranges::find(memorySwitches(), name, &MemorySwitch::name);
  return found == memorySwitches().end() ? name : found->title;
}

std::string_view describeReach(const MemoryMap::Saving& saving) {
  return saving.isPortable ? "portable" : "needs our runtime";
}

std::string estimateAsText(const Plan& plan) {
  if (!plan.memory) return formatted("No estimate: {}.\n", whyNoMemoryMap(plan));
  const MemoryMap& map = *plan.memory;
  const auto exactly = [](std::optional<std::int64_t> bytes) { return bytes ? formatInteger(*bytes) : ""; };
  std::string text = formatted("{:<16}{:>16}{:>16}\n", "Bytes", "Host", map.device ? "Device" : "");
  for (const MemoryFigure& figure : figuresOf(map))
    text += formatted("{:<16}{:>16}{:>16}\n", figure.name, exactly(figure.host), exactly(figure.device));
  text += formatted("\nCounting {}: {}\nThe peak is at {}\n", whatIsCounted(map.countsTotal), describeFit(map),
                    describeStep(plan, map.peakStep));
  if (!map.shortfall.empty()) text += map.shortfall + '\n';
  for (const MemoryMap::Saving& saving : map.savings)
    text += formatted("{}: {} ({})\n", titleOfStrategy(saving.strategy), saving.what, describeReach(saving));
  text += formatted("\n{:>14}{:>16}  {:<28}{:<12}Name\n", "Offset", "Bytes", "Alive", "Kind");
  for (const MemoryMap::Block& block : map.blocks) {
    text += formatted("{:>14}{:>16}  {:<28}{:<12}{}\n", formatInteger(block.offset), formatInteger(block.bytes),
                      describeLife(block), nameOf(block.kind), block.name);
  }
  return text;
}

}  // namespace fusescope
