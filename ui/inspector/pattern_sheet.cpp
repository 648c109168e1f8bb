// Patterns: one by itself, and those that concern a selection.

#include <QCheckBox>
#include <algorithm>

#include "model/units.h"
#include "optimizer/fusion/tally.h"
#include "optimizer/ships_on.h"
#include "ui/document/fusion_choices.h"
#include "ui/inspector/pattern_view.h"
#include "ui/inspector/sheets.h"
#include "ui/style/icons.h"
#include "ui/widgets/controls.h"
#include "ui/widgets/label.h"
#include "ui/widgets/strings.h"

namespace fusescope::ui {
namespace {

void writeWorth(const Subject& subject) {
  const Ranker& ranker = subject.workbench.ranker;
  if (!ranker.ranking()) return;
  const auto found = std::ranges::find(*ranker.ranking(), subject.selection.pattern, &PatternGain::pattern);
  if (found == ranker.ranking()->end() || !found->failure.empty()) return;
  const Tone tone = ranker.isStale() ? Tone::Faint : found->change().isNoise ? Tone::Muted : Tone::Normal;
  subject.sheet.figures(
      {{"Saves", shown(formatDifference(found->gain())), "The latency without it, less that with it", tone},
       {"Noise", "± " + shown(formatMilliseconds(found->noise())), {}, tone}});
}

/// "3 applied, 1 refused, 2 off"
QString describeTally(const Tally& tally) {
  QStringList parts;
  for (const auto& [count, word] :
       {std::pair(tally.applied, "applied"), {tally.refused, "refused"}, {tally.off, "off"}}) {
    if (count > 0) parts << shown(formatInteger(count)) + ' ' + word;
  }
  return parts.join(", ");
}

/// For the places that `decisions`, all of one pattern, were taken at.
void writeLocalSwitch(const Subject& subject, const FusionSwitch& pattern, const std::vector<Decision>& decisions) {
  const Tally tally = tallyOf(decisions, pattern.name);
  auto* box = new QCheckBox(shown(pattern.name));
  box->setAccessibleName(box->text() + " here");
  box->setToolTip(plainToolTip(shown(pattern.description)));
  box->setChecked(tally.off == 0);
  // Any of its nodes may have switched an occurrence off, but the chief one is enough to do so.
  QObject::connect(box, &QCheckBox::clicked, [&document = subject.workbench.document, decisions](bool on) {
    std::vector<NodePath> nodes;
    for (const Decision& decision : decisions) nodes.append_range(decision.nodes | std::views::take(on ? INT_MAX : 1));
    switchAt(document, decisions[0].rule, nodes, on);
  });

  auto* line = new QWidget;
  QHBoxLayout* row = makeRow(line, {}, 8);
  row->addWidget(box);
  row->addStretch();
  row->addWidget(new Label(describeTally(tally), Tone::Muted, Lettering::Small));
  subject.sheet.add(line);
  if (tally.applied == 0 && tally.refused > 0) subject.sheet.smallPrint(sentence(tally.firstReason).left(400));
}

}  // namespace

void writePattern(const Subject& subject) {
  const FusionSwitch& pattern = *findSwitch(subject.selection.pattern);
  Document& document = subject.workbench.document;
  Sheet& sheet = subject.sheet;
  sheet.heading(iconOf("cluster", Tone::Accent), shown(pattern.name), {});
  sheet.note(shown(pattern.description), Tone::Normal);
  if (const std::string_view remark = remarkOn(pattern, document.recipe()); !remark.empty())
    sheet.note(sentence(remark) + '.', hasEffect(pattern, document.recipe()) ? Tone::Muted : Tone::Warning);
  writeWorth(subject);
  sheet.section("Example");
  sheet.add(new PatternView(pattern));

  const PlanPtr& plan = subject.workbench.planner.plan();
  if (!plan) return;
  constexpr std::size_t mostReasons = 2;
  std::vector<NodePath> nodes;
  std::set<std::string_view> refusals;
  for (const Decision& decision : plan->decisions) {
    if (decision.rule != pattern.name || decision.isSwitchedOff) continue;
    if (decision.applied) {
      nodes.append_range(decision.nodes);
    } else {
      refusals.insert(decision.reason);
    }
  }
  const QString tally = describeTally(tallyOf(plan->decisions, pattern.name));
  sheet.section("In this model");
  const bool isTried = isOn(document.recipe(), pattern, shipsOnOnnxRuntime(document.recipe()));
  sheet.note(!tally.isEmpty() ? tally : isTried ? "Nothing matches it." : "It is off.", Tone::Normal);
  if (!nodes.empty())
    sheet.buttons({makeButton("Select where it applied", "small", [&document, nodes] { document.select({nodes}); })});
  if (!refusals.empty()) sheet.section("Refused because");
  for (const std::string_view reason : refusals | std::views::take(mostReasons))
    sheet.note(sentence(reason).left(300), Tone::Normal);
  if (refusals.size() > mostReasons) sheet.note("Expand it in the Fusion panel for every place.");
}

void writeFusionHere(const Subject& subject) {
  const PlanPtr& plan = subject.workbench.planner.plan();
  if (!plan) return;
  std::map<std::string_view, std::vector<Decision>> byPattern;
  for (const Decision& decision : plan->decisions) {
    if (subject.selection.containsAnyOf(decision.nodes)) byPattern[decision.rule].push_back(decision);
  }
  if (!byPattern.empty()) subject.sheet.section("Fusion here");
  for (const FusionSwitch& pattern : fusionSwitches()) {
    if (byPattern.contains(pattern.name)) writeLocalSwitch(subject, pattern, byPattern[pattern.name]);
  }
}

}  // namespace fusescope::ui
