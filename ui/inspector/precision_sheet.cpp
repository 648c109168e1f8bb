#include <cmath>

#include "model/units.h"
#include "optimizer/precision/choices.h"
#include "renderers/precision_mix.h"
#include "ui/document/precision_choices.h"
#include "ui/inspector/sheets.h"
#include "ui/inspector/wording.h"
#include "ui/widgets/precision_button.h"
#include "ui/widgets/strings.h"

namespace fusescope::ui {
namespace {

void writePrecisionDecisions(const Subject& subject, const Plan& plan, Tone tone) {
  PrecisionMix mix;
  std::set<std::string> rules;
  std::set<std::string> remarks;
  for (const PrecisionDecision& decision : plan.precisions) {
    if (!subject.selection.containsAnyOf(decision.nodes)) continue;
    if (decision.given != Precision::Own) ++mix.nodes[static_cast<int>(decision.given)];
    if (!decision.rule.empty()) rules.insert(decision.rule);
    if (!decision.remark.empty()) remarks.insert(decision.remark);
  }
  constexpr std::size_t mostReasons = 3;
  Sheet& sheet = subject.sheet;
  if (mix.total() > 0) sheet.fact("Gets", mix.text(), {}, tone);
  if (!rules.empty())
    sheet.fact("Rule", shown(joined(rules | std::views::take(mostReasons), "; ", std::identity())), {}, tone);
  for (const std::string& remark : remarks | std::views::take(mostReasons)) sheet.warning(sentence(remark) + '.');
}

void writePrecisionOfKernels(const Subject& subject, const Plan& plan, Tone tone) {
  std::set<std::string> kinds;
  std::set<std::string> emulations;
  Casts all;
  for (const int place : subject.workbench.planner.clustersOf(subject.selection)) {
    const Cluster& cluster = plan.clusters[place];
    if (!cluster.precision.empty()) kinds.insert(cluster.precision);
    if (!cluster.emulation.empty()) emulations.insert(cluster.emulation);
    const Casts casts = castsIn(plan, cluster);
    all.count += casts.count;
    all.bytes += casts.bytes;
  }
  Sheet& sheet = subject.sheet;
  if (!kinds.empty())
    sheet.fact("Cluster", shown(joined(kinds, " · ", std::identity())),
               "What its clusters compute in, with the other nodes in them", tone);
  for (const std::string& emulation : emulations)
    sheet.fact("Emulated", shown(emulation), "The device lacks this type", tone);
  if (all.count > 0) {
    sheet.fact("Casts", shown(formatted("{}, converting {}", all.count, formatBytes(static_cast<double>(all.bytes)))),
               "Changes of type in its clusters", tone);
  }
}

/// Of several tensors, the worst.
void writeAccuracyHere(const Subject& subject) {
  const Checker& checker = subject.workbench.checker;
  if (!checker.report()) return;
  std::optional<double> error;
  std::optional<double> added;
  double fill = 0;
  for (const TensorAccuracy& tensor : checker.report()->tensors) {
    if (!subject.selection.containsAnyOf(tensor.nodes)) continue;
    error = std::max(error.value_or(0), tensor.accumulated.relative);
    if (tensor.added) added = std::max(added.value_or(0), tensor.added->relative);
    fill = std::max(fill, fillOf(tensor));
  }
  if (!error) return;
  const auto toneFor = [&](bool isBad) {
    return checker.isStale() ? Tone::Faint : isBad ? Tone::Danger : Tone::Normal;
  };
  Sheet& sheet = subject.sheet;
  sheet.fact("Error", formatError(*error), wording::relativeError, toneFor(!std::isfinite(*error)));
  if (added) sheet.fact("Adds", formatError(*added), wording::addedError, toneFor(!std::isfinite(*added)));
  sheet.fact("Headroom", formatHeadroom(fill) + " in fp16", wording::headroom, toneFor(false));
  if (const std::optional<Overflow>& overflow = checker.report()->firstOverflow;
      overflow && subject.selection.containsAnyOf(overflow->nodes))
    sheet.warning(sentence(overflow->description) + '.', toneFor(true));
}

}  // namespace

void writePrecision(const Subject& subject) {
  const std::vector<NodePath>& nodes = subject.selection.nodes;
  if (nodes.empty()) return;
  Document& document = subject.workbench.document;
  subject.sheet.section("Precision", 10);
  subject.sheet.fact("Choice", makePrecisionButton("Precision of the selection", precisionChosenAt(document, nodes),
                                                   "No choice", [&document, nodes](std::string_view name) {
                                                     choosePrecisionAt(document, nodes, name);
                                                   }));
  if (const PlanPtr& plan = subject.workbench.planner.plan()) {
    const Tone tone = subject.workbench.planner.isCurrent() ? Tone::Normal : Tone::Faint;
    writePrecisionDecisions(subject, *plan, tone);
    writePrecisionOfKernels(subject, *plan, tone);
  }
  writeAccuracyHere(subject);
}

}  // namespace fusescope::ui
