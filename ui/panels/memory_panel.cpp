#include "ui/panels/memory_panel.h"

#include <QCheckBox>
#include <QLineEdit>
#include <QMenu>

#include "model/units.h"
#include "optimizer/memory/strategies.h"
#include "profiler/memory/budget.h"
#include "profiler/memory/costs.h"
#include "profiler/memory/figures.h"
#include "ui/document/memory_choices.h"
#include "ui/document/workbench.h"
#include "ui/panels/budget_field.h"
#include "ui/panels/option_button.h"
#include "ui/widgets/controls.h"
#include "ui/widgets/label.h"
#include "ui/widgets/sheet_view.h"
#include "ui/widgets/strings.h"

namespace fusescope::ui {
namespace {

/// Null if the Planner has none, even a stale one.
const MemoryMap* plannedMemoryOf(const Workbench& workbench) {
  return workbench.planner.plan() ? workbench.planner.plan()->memory.get() : nullptr;
}

QLineEdit* makeMemoryBudgetField(Document& document) {
  const std::int64_t budget = document.recipe().memory.budget;
  QLineEdit* field = makeBudgetField(
      document, "Memory budget", budget > 0 ? shownBytes(budget) : QString(),
      [&document](const std::string& text) { setMemoryBudget(document, text.empty() ? 0 : bytesFrom(text)); });
  field->setToolTip("Such as 8 MiB. Empty it to remove the budget");
  return field;
}

ChoiceButton* makeCountsButton(Document& document) {
  const bool countsTotal = document.recipe().memory.countsTotal;
  const Cell current{.text = countsTotal ? "the total" : "the arena",
                     .toolTip = "It counts " + shown(whatIsCounted(countsTotal))};
  return new ChoiceButton("What the budget counts", current, [&document, countsTotal](QMenu& menu) {
    for (const bool total : {false, true}) {
      addMenuChoice(menu, shown(formatted("{}{}", total ? "" : "the arena: ", whatIsCounted(total))),
                    total == countsTotal, [&document, total] {
                      Recipe recipe = document.recipe();
                      recipe.memory.countsTotal = total;
                      document.setRecipe(recipe, "changing what the budget counts");
                    });
    }
  });
}

void writeMemoryBudget(Sheet& sheet, Workbench& workbench) {
  Document& document = workbench.document;
  sheet.control({.text = "Budget"}, makeMemoryBudgetField(document));
  sheet.control({.text = "Counts"}, makeCountsButton(document));
  const PlanPtr& plan = workbench.planner.plan();
  if (!plan) return;
  if (!plan->memory) {
    sheet.smallPrint(sentence(whyNoMemoryMap(*plan)) + '.');
    return;
  }
  const MemoryMap& map = *plan->memory;
  const bool isStale = !workbench.planner.isCurrent();
  if (map.shortfall.empty()) {
    sheet.smallPrint(shown(formatted("{} for {}", describeFit(map), whatIsCounted(map.countsTotal))),
                     isStale          ? Tone::Faint
                     : map.budget > 0 ? Tone::Good
                                      : Tone::Muted);
    return;
  }
  const Notice shortfall = noticeOfShortfall(document, map);
  sheet.warning(shortfall.text, isStale ? Tone::Faint : Tone::Danger);
  QPushButton* least = makeButton(shortfall.actionText, "small", shortfall.action);
  least->setEnabled(!isStale);
  sheet.buttons({least});
}

void writeSwitchCost(Sheet& sheet, const SwitchCost& cost, bool isStale) {
  const bool changesNothing = !cost.race && cost.bytesWith == cost.bytesWithout;
  const std::string text = changesNothing ? cost.describeTime() : cost.describePeak() + ", " + cost.describeTime();
  Label* label = Label::wrapping(cost.isInUse || changesNothing ? sentence(text) : shown("If on: " + text),
                                 isStale          ? Tone::Faint
                                 : changesNothing ? Tone::Muted
                                                  : Tone::Normal,
                                 Lettering::Small);
  label->setObjectName(shown(formatted("Cost of {}", cost.which.name)));
  if (cost.race) {
    label->setToolTip(plainToolTip(
        shown(formatted("Without it: {} in {}\nWith it: {} in {}", formatBytes(static_cast<double>(cost.bytesWithout)),
                        formatMilliseconds(cost.race->without.median), formatBytes(static_cast<double>(cost.bytesWith)),
                        formatMilliseconds(cost.race->with.median)))));
  }
  sheet.add(label);
}

void writeMemorySwitches(Sheet& sheet, Workbench& workbench) {
  Document& document = workbench.document;
  const MemoryMap* map = plannedMemoryOf(workbench);
  const std::shared_ptr<const SwitchCosts>& costs = workbench.weigher.costs();
  const bool areCostsStale = workbench.weigher.areCostsStale();
  sheet.section("Strategies");
  sheet.control({.text = "Preset"}, makeOptionButton(document, "Memory preset", "memory-strategy"));
  for (const auto& [place, which] : std::views::enumerate(memorySwitches())) {
    sheet.control({.text = shown(which.title), .toolTip = shown(which.help)},
                  makeOptionButton(document, shown(which.title), which.name));
    for (const MemoryMap::Saving& saving : map ? std::span(map->savings) : std::span<const MemoryMap::Saving>()) {
      if (saving.strategy != which.name) continue;
      sheet.smallPrint(sentence(saving.what) + (saving.isPortable ? "; portable" : ""),
                       workbench.planner.isCurrent() ? Tone::Muted : Tone::Faint);
    }
    if (costs) writeSwitchCost(sheet, costs->switches.at(place), areCostsStale);
  }
  if (costs && !costs->device.empty()) sheet.smallPrint(shown("Timed on " + costs->device));
}

void writeMemoryMarks(Sheet& sheet, Document& document) {
  const std::vector marks(std::from_range, locatedMarks(document));
  sheet.section("Marks");
  if (marks.empty()) sheet.smallPrint("Right-click a node or a buffer to have its result recomputed or swapped.");
  sheet.list(marks.size(), [&](std::size_t place) {
    const auto& [mark, node] = marks[place];
    const QString name = shown(nameIn(*document.outline(), node.path));
    const std::vector nodes{node.path};
    const auto fill = [&document, nodes, current = mark](QMenu& menu) {
      for (const std::string_view other : {memory::recomputeMark, memory::swapMark, std::string_view()}) {
        addMenuChoice(menu, other.empty() ? "No mark" : shown(other), other == current,
                      [&document, nodes, other] { markNodes(document, nodes, other); });
      }
    };
    sheet.control({.text = name, .tone = Tone::Accent, .toolTip = name},
                  new ChoiceButton("Mark of " + name, {.text = shown(mark)}, fill),
                  [&document, nodes] { document.select({.nodes = nodes}); });
  });
}

void writeMemoryExtras(Sheet& sheet, Document& document) {
  sheet.section("Tiles and debugging");
  sheet.control({.text = "Tile cache"}, makeOptionButton(document, "Tile cache", "tile-cache"));
  auto* poison = new QCheckBox("Poison freed buffers");
  poison->setAccessibleName(poison->text());
  poison->setToolTip(plainToolTip(shown(findOption("poison")->help)));
  poison->setChecked(document.recipe().memory.poison);
  QObject::connect(poison, &QCheckBox::toggled, poison, [&document](bool isOn) {
    Recipe recipe = document.recipe();
    recipe.memory.poison = isOn;
    document.setRecipe(recipe, "changing poison");
  });
  sheet.add(poison);
}

}  // namespace

MemoryPanel::MemoryPanel(Workbench& workbench) {
  setWindowTitle("Memory");
  Document& document = workbench.document;
  Weigher& weigher = workbench.weigher;
  auto* page = new SheetPage("Memory choices", [&workbench](Sheet& sheet) {
    if (!workbench.document.isOpen()) return;
    writeMemoryBudget(sheet, workbench);
    writeMemorySwitches(sheet, workbench);
    writeMemoryMarks(sheet, workbench.document);
    writeMemoryExtras(sheet, workbench.document);
  });
  connect(&workbench.planner, &Planner::planChanged, page, &SheetPage::outdate);
  connect(&weigher, &Weigher::changed, page, &SheetPage::outdate);

  QPushButton* measure = makeButton("Measure costs", "small", [&weigher] { weigher.measureCosts(); });
  measure->setToolTip("Flips each switch in turn, and races that against the Recipe");
  connect(&weigher, &Weigher::changed, measure, [measure, &weigher] { measure->setEnabled(!weigher.isBusy()); });
  QHBoxLayout* row = stackOnFooter(this, page);
  row->addWidget(measure);
  row->addStretch();
  row->addWidget(makeButton("Reset", "small", [&document] {
    Recipe recipe = document.recipe();
    recipe.memory = {};
    document.setRecipe(recipe, "resetting the memory choices");
  }));
}

}  // namespace fusescope::ui
