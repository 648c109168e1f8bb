#include "renderers/report/sections.h"

#include <QString>
#include <array>

#include "renderers/report/phase_section.h"

namespace fusescope::report {
namespace {

Section notesOf(const Report& report) {
  Section section{"notes", "Notes"};
  for (const std::string& text : {report.run->note, report.notes}) {
    if (!text.empty()) section.blocks.emplace_back(Paragraph{text});
  }
  return section;
}

Section graphOf(const Report& report) {
  return !report.plan || report.run->clusters.empty() ? Section{} : Section{"graph", "Graph", {Graph{}}};
}

}  // namespace

std::vector<Section> sectionsOf(const Report& report) {
  constexpr std::array makers{summaryOf,  notesOf,     precisionOf, searchOf,   gainsOf,  rankingOf, graphOf,
                              phasesOf,   clustersOf,  memoryUseOf, rooflineOf, adviceOf, deviceOf,  deviceComparisonOf,
                              baselineOf, decisionsOf, runsOf,      recipeOf,   methodOf};
  std::vector<Section> sections;
  for (const auto make : makers) {
    if (Section section = make(report); !section.blocks.empty()) sections.push_back(std::move(section));
  }
  return sections;
}

}  // namespace fusescope::report
