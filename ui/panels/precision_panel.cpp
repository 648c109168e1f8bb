#include "ui/panels/precision_panel.h"

#include <QApplication>
#include <QLineEdit>
#include <QStackedWidget>

#include "optimizer/precision/choices.h"
#include "ui/document/precision_choices.h"
#include "ui/document/workbench.h"
#include "ui/widgets/controls.h"
#include "ui/widgets/sheet_view.h"
#include "ui/widgets/strings.h"

namespace fusescope::ui {
namespace {

SheetPage* makePrecisionPage(const QString& name, Workbench& workbench, void (*write)(Sheet&, Workbench&)) {
  return new SheetPage(name, [&workbench, write](Sheet& sheet) {
    if (workbench.document.isOpen()) write(sheet, workbench);
  });
}

}  // namespace

PrecisionPanel::PrecisionPanel(Workbench& workbench) {
  setWindowTitle("Precision");
  Searcher& searcher = workbench.searcher;
  auto* choices = makePrecisionPage("Precision choices", workbench, writePrecisionChoices);
  connect(&workbench.measurer, &Measurer::changed, choices, &SheetPage::outdate);
  connect(&workbench.calibrator, &Calibrator::changed, choices, &SheetPage::outdate);
  auto* settings = makePrecisionPage("Budget and search", workbench, writeBudgetAndSearch);
  connect(&workbench.document, &Document::recipeChanged, settings, &SheetPage::outdate);
  connect(&searcher, &Searcher::settingsChanged, settings, &SheetPage::outdate);

  auto* pages = new QStackedWidget;
  pages->addWidget(choices);
  pages->addWidget(settings);
  QTabBar* tabs = makeTabs("Precision pages", {"Choices", "Budget and search"}, "segments");
  connect(tabs, &QTabBar::currentChanged, pages, &QStackedWidget::setCurrentIndex);

  QPushButton* search = makeButton({}, "small", [&workbench, &searcher] {
    if (auto* field = qobject_cast<QLineEdit*>(QApplication::focusWidget())) field->clearFocus();  // which commits it
    searcher.isBusy() ? searcher.cancel() : searcher.search(workbench.checker.files().golden);
  });
  search->setToolTip("Lowers as much of the model as the budget allows");
  const auto nameSearch = [search, &searcher] {
    search->setText(searcher.isBusy() ? "Stop searching" : "Search for " + shown(nameOf(searcher.settings().to)));
  };
  connect(&searcher, &Searcher::changed, search, nameSearch);
  connect(&searcher, &Searcher::settingsChanged, search, nameSearch);
  nameSearch();

  QFrame* header = makeFrame("panel");
  QHBoxLayout* top = makeRow(header, {8, 8, 8, 0});
  top->addWidget(tabs);
  top->addStretch();
  QHBoxLayout* bottom = stackOnFooter(this, pages);
  bottom->addWidget(search);
  bottom->addStretch();
  bottom->addWidget(makeButton("Clear all", "small", [&workbench] { clearPrecisions(workbench.document); }));
  static_cast<QVBoxLayout*>(layout())->insertWidget(0, header);
}

}  // namespace fusescope::ui
