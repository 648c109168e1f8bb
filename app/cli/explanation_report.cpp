#include "app/cli/explanation_report.h"

#include "app/cli/console.h"
#include "model/units.h"
#include "renderers/charts/roofline_chart.h"

namespace fusescope::cli {

void printExplanation(const Explanation& explanation, const Recipe& recipe) {
  const Roofline& roofline = explanation.roofline;
  printHeading("Roofline");
  printLine(formatted("  {}: {}.", roofline.roof.device, describeRoof(roofline.roof)));
  printLine("  " + roofline.summary());

  printHeading("Advice");
  if (explanation.advice.empty()) printLine("  Nothing stands out.");
  for (const Finding& finding : explanation.advice) {
    if (&finding != &explanation.advice.front()) printLine();
    printLine(formatted("  {}: could save about {} ({})", finding.title, formatMilliseconds(finding.saving),
                        formatPercent(finding.saving / explanation.clusterMilliseconds)));
    printLine("    At " + elided(describeWhere(finding, *explanation.plan), 110));
    printLine("    " + finding.advice);
    if (finding.apply) printLine(formatted("    {}: {}", finding.remedy, remedyFlagsOf(finding, recipe)));
  }
}

bool givesAdvice(const Job& job) {
  if (!job.recipe.debugging.advice) return false;
  const std::string_view why = whyNoExplanation(job);
  if (!why.empty()) log(Level::Warning, why);
  return why.empty();
}

}  // namespace fusescope::cli
