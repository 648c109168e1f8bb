#include <QLineEdit>
#include <QMenu>

#include "model/units.h"
#include "optimizer/option_values.h"
#include "optimizer/precision/choices.h"
#include "optimizer/precision/measures.h"
#include "ui/dialogs/shapes_dialog.h"
#include "ui/document/precision_choices.h"
#include "ui/document/workbench.h"
#include "ui/panels/budget_field.h"
#include "ui/panels/precision_panel.h"
#include "ui/widgets/controls.h"
#include "ui/widgets/label.h"
#include "ui/widgets/precision_button.h"
#include "ui/widgets/sheet.h"
#include "ui/widgets/strings.h"

namespace fusescope::ui {
namespace {

/// An empty field removes the bound.
void writeBound(Sheet& sheet, Document& document, const std::string& measure, const std::string& output,
                std::optional<double> bound) {
  const BudgetMeasure& known = budgetMeasureNamed(measure);
  QLineEdit* field = makeBudgetField(
      document, shown("Bound on " + measure + (output.empty() ? "" : " of " + output)),
      bound ? shown(formatted("{}", *bound)) : QString(), [&document, measure, output](const std::string& text) {
        setBudgetBound(document, measure, output,
                       text.empty() ? std::nullopt : std::optional(spelling::amountFrom(text)));
      });
  if (!bound) field->setPlaceholderText(shown(formatted("{}", defaultMaxError)));
  field->setToolTip("Empty it to remove the bound");
  sheet.control(
      {.text = shown(measure) + (known.isLeast ? " ≥" : " ≤"), .detail = shown(output), .toolTip = shown(known.help)},
      field);
}

/// Something to start from, for the user to change.
double usualBoundOn(const BudgetMeasure& measure) {
  if (measure.name == "sqnr") return 30;
  return measure.isLeast ? 0.99 : defaultMaxError;
}

void writeBudget(Sheet& sheet, Workbench& workbench) {
  Document& document = workbench.document;
  const auto& bounds = document.recipe().budget.bounds;
  if (bounds.empty()) writeBound(sheet, document, "max-error", {}, {});
  for (const auto& [measure, byOutput] : bounds) {
    for (const auto& [output, bound] : byOutput) writeBound(sheet, document, measure, output, bound);
  }
  const auto offer = [&document](QMenu& menu, const std::string& output) {
    menu.setToolTipsVisible(true);
    for (const BudgetMeasure& measure : budgetMeasures()) {
      const auto addBound = [&document, &measure, output] {
        setBudgetBound(document, std::string(measure.name), output, usualBoundOn(measure));
      };
      menu.addAction(shown(measure.name), addBound)->setToolTip(plainToolTip(shown(measure.help)));
    }
  };
  const auto fill = [offer, outputs = workbench.prober.outputs()](QMenu& menu) {
    offer(menu, {});
    if (outputs.size() < 2) return;
    menu.addSeparator();
    for (const std::string& output : outputs | std::views::take(32))
      offer(*menu.addMenu("Of " + withoutMnemonics(shown(output).left(60))), output);
  };
  sheet.control({}, new ChoiceButton("Add a bound", {.text = "Add a bound", .tone = Tone::Muted}, fill));
}

/// A choice among the values of an enumeration, whose names are in its order.
template <class Choice>
ChoiceButton* makeSettingButton(Searcher& searcher, const QString& name, std::span<const std::string_view> names,
                                Choice SearchSettings::* field) {
  return new ChoiceButton(name, names, names[std::to_underlying(searcher.settings().*field)],
                          [&searcher, field](std::size_t place) {
                            SearchSettings settings = searcher.settings();
                            settings.*field = static_cast<Choice>(place);
                            searcher.setSettings(settings);
                          });
}

void writeSearchPrecisions(Sheet& sheet, Searcher& searcher) {
  const SearchSettings now = searcher.settings();
  const auto cellFor = [](Precision precision) {
    return Cell{.text = shown(nameOf(precision)), .icon = iconOf(precision)};
  };
  const auto offer = [&searcher, now](QMenu& menu, const QString& text, Precision to,
                                      std::optional<Precision> fallback) {
    addMenuChoice(menu, text, to == now.to && fallback == now.fallback, [&searcher, to, fallback] {
      SearchSettings settings = searcher.settings();
      settings.to = to;
      settings.fallback = fallback;
      searcher.setSettings(settings);
    });
  };
  sheet.control({.text = "Lower to"}, new ChoiceButton("Lower to", cellFor(now.to), [offer, now](QMenu& menu) {
                  for (const Precision to : searchTargets()) offer(menu, shown(nameOf(to)), to, now.fallback);
                }));
  sheet.control({.text = "Fall back to", .toolTip = "For the nodes that cannot be lowered"},
                new ChoiceButton("Fall back to", now.fallback ? cellFor(*now.fallback) : Cell{.text = "automatic"},
                                 [offer, now](QMenu& menu) {
                                   offer(menu, "automatic", now.to, {});
                                   for (const Precision wider : fallbacksFrom(now.to))
                                     offer(menu, shown(nameOf(wider)), now.to, wider);
                                 }));
}

}  // namespace

void writeBudgetAndSearch(Sheet& sheet, Workbench& workbench) {
  Searcher& searcher = workbench.searcher;
  sheet.add(new Label("Error budget", Tone::Muted, Lettering::Caption));
  writeBudget(sheet, workbench);

  sheet.section("Search");
  writeSearchPrecisions(sheet, searcher);
  sheet.control({.text = "Minimize"},
                makeSettingButton(searcher, "Minimize", searchGoalNames(), &SearchSettings::goal));
  sheet.control({.text = "Method"},
                makeSettingButton(searcher, "Search method", searchMethodNames(), &SearchSettings::method));
  if (searcher.settings().method != SearchMethod::WorstFirst) {
    sheet.control({.text = "Direction", .toolTip = "Whether the first nodes or the last are kept"},
                  makeSettingButton(searcher, "Direction", searchDirectionNames(), &SearchSettings::direction));
  }

  const std::size_t samples = workbench.document.samples().size();
  sheet.control(
      {.text = samples == 0 ? "Generated inputs" : shown(counted(static_cast<std::int64_t>(samples), "sample"))},
      makeButton("Samples…", "small", [&sheet, &workbench] { openShapesDialog(sheet.window(), workbench); }));
  if (samples == 0) sheet.warning("What holds on generated inputs may not hold on real data.");
  if (samples == 1) sheet.warning("With one sample, none can be kept out to test the result on.");
}

}  // namespace fusescope::ui
