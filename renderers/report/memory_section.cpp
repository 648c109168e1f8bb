// What makes the peak, and which savings an exported model keeps.
#include <ranges>

#include "model/units.h"
#include "profiler/memory/budget.h"
#include "profiler/memory/figures.h"
#include "renderers/charts/memory_chart.h"
#include "renderers/report/sections.h"

namespace fusescope::report {
namespace {

Table breakdownOf(const MemoryMap& map, const MemoryTaken& taken) {
  Table table{{"Memory", map.device ? ">Host" : ">Size"}};
  if (map.device) table.columns.emplace_back(">Device");
  for (const MemoryFigure& figure : figuresOf(map, taken)) {
    Table::Row& row = table.rows.emplace_back();
    row.cells = {{std::string(figure.name), std::string(figure.help)}, figureCell(figure.host, formatBytes)};
    if (map.device) row.cells.push_back(figureCell(figure.device, formatBytes));
  }
  return table;
}

Table savingsOf(const MemoryMap& map) {
  Table table{{"Strategy", "What it did", "Saving"}};
  for (const MemoryMap::Saving& saving : map.savings) {
    table.rows.push_back(
        {{{std::string(titleOfStrategy(saving.strategy))},
          {saving.what},
          {.text = std::string(describeReach(saving)), .tone = saving.isPortable ? Tone::Gain : Tone::Muted}}});
  }
  return table;
}

Table peakOf(const MemoryMap& map) {
  constexpr std::size_t mostRows = 30;
  Table table{.columns = {"Buffer", "Kind", "During", ">Size"}, .fold = "The largest buffers at the peak"};
  for (const int place : blocksAliveAt(map, map.peakStep) | std::views::take(mostRows)) {
    const MemoryMap::Block& block = map.blocks[place];
    table.rows.push_back(
        {{{block.name}, {std::string(nameOf(block.kind))}, {describeLife(block)}, figureCell(block.bytes, formatBytes)},
         block.producers});
  }
  return table;
}

}  // namespace

Section memoryUseOf(const Report& report) {
  if (!report.plan || !report.plan->memory || report.plan->memory->steps.empty()) return {};
  const MemoryMap& map = *report.plan->memory;
  Section section{"memory",
                  "Memory",
                  {Paragraph{formatted("Counting {}: {}. The peak is at {}.", whatIsCounted(map.countsTotal),
                                       describeFit(map), describeStep(*report.plan, map.peakStep)),
                             Tone::Muted},
                   Figure{"Each buffer's place in the arena, step by step",
                          [plan = report.plan](const Theme& theme) { return memoryDrawing(*plan, theme); }},
                   breakdownOf(map, MemoryTaken::of(*report.run))}};
  if (!map.savings.empty()) {
    section.blocks.emplace_back(
        Paragraph{"A portable saving is in the exported model too. The others need our own runtime.", Tone::Muted});
    section.blocks.emplace_back(savingsOf(map));
  }
  section.blocks.emplace_back(peakOf(map));
  return section;
}

}  // namespace fusescope::report
