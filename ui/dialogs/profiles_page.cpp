#include "ui/dialogs/profiles_page.h"

#include <QHeaderView>
#include <QScrollArea>
#include <QTableWidget>

#include "optimizer/input_options.h"
#include "renderers/charts/sweep_chart.h"
#include "ui/dialogs/file_dialogs.h"
#include "ui/document/workbench.h"
#include "ui/widgets/chart_view.h"
#include "ui/widgets/controls.h"
#include "ui/widgets/label.h"
#include "ui/widgets/sheet.h"
#include "ui/widgets/strings.h"

namespace fusescope::ui {

ProfilesPage::ProfilesPage(Workbench& workbench)
    : m_workbench(&workbench),
      m_grid(new QTableWidget),
      m_chart(new ChartView("Chart of the profiles")),
      m_add(makeButton("Add", "", [this] { addProfile(); })),
      m_remove(makeButton("Remove", "", [this] { removeProfile(); })),
      m_use(makeButton(
          "Use for the Run", "",
          [this] { m_workbench->document.setSizes(profiles().at(m_grid->currentRow()), "using a profile"); })),
      m_measure(makeButton(" Measure All", "primary", [this] { m_workbench->sweeper.measure(); })),
      m_save(makeButton("Save Chart…", "", [this] { saveChart(); })) {
  setRole(this, "panel");
  m_add->setToolTip("Adds a profile like the last, with twice the size in the current column");
  m_measure->setAccessibleName("Measure All");
  m_measure->setIcon(iconOf("play", Tone::OnAccent));
  m_grid->setAccessibleName("Shape profiles");
  setRole(m_grid, "grid");
  m_grid->setSelectionMode(QAbstractItemView::SingleSelection);
  m_grid->setEditTriggers(QAbstractItemView::DoubleClicked | QAbstractItemView::SelectedClicked |
                          QAbstractItemView::EditKeyPressed | QAbstractItemView::AnyKeyPressed);
  m_grid->setTabKeyNavigation(false);
  m_grid->setCornerButtonEnabled(false);
  m_grid->horizontalHeader()->setSectionResizeMode(QHeaderView::Stretch);
  m_grid->horizontalHeader()->setDefaultAlignment(Qt::AlignLeft | Qt::AlignVCenter);
  m_grid->verticalHeader()->setSectionResizeMode(QHeaderView::Fixed);
  m_grid->verticalHeader()->setDefaultSectionSize(30);
  m_grid->setFixedHeight(30 * 6 + 4);

  auto* top = new Sheet;
  top->heading(iconOf("list"), "Shape profiles", "Sets of sizes to compare. Each is planned and measured on its own.");
  top->section("Sizes");
  top->add(m_grid);
  auto* buttons = new QWidget;
  QHBoxLayout* row = makeRow(buttons, {0, 4, 0, 0}, 6);
  for (QPushButton* button : {m_add, m_remove, m_use}) row->addWidget(button);
  row->addStretch();
  for (QPushButton* button : {m_save, m_measure}) row->addWidget(button);
  top->add(buttons);
  auto* scroller = new QScrollArea;
  scroller->setWidgetResizable(true);
  scroller->setWidget(m_chart);
  QVBoxLayout* column = makeColumn(this);
  column->addWidget(top);
  column->addWidget(makeRule(Qt::Horizontal));
  column->addWidget(scroller, 1);

  connect(m_grid, &QTableWidget::itemChanged, this, [this] { setProfiles(profiles(), "changing a profile"); });
  connect(m_grid, &QTableWidget::currentCellChanged, this, &ProfilesPage::showChart);
  connect(&workbench.document, &Document::recipeChanged, this, &ProfilesPage::showProfiles);
  connect(&workbench.sweeper, &Sweeper::changed, this, &ProfilesPage::showChart);
  showProfiles();
}

void ProfilesPage::showProfiles() {
  const Document& document = m_workbench->document;
  const Recipe& recipe = document.recipe();
  m_dimensions = independentDimensionsOf(document.model(), recipe.shaping);
  const QSignalBlocker quiet(m_grid);
  QStringList titles;
  for (const OpenDimension& dimension : m_dimensions) titles << shown(dimension.name).simplified();
  m_grid->setColumnCount(static_cast<int>(titles.size()));
  m_grid->setHorizontalHeaderLabels(titles);
  m_grid->setRowCount(static_cast<int>(recipe.shaping.profiles.size()));
  for (int row = 0; row < m_grid->rowCount(); ++row) {
    InputShapes shapes;
    QString problem;
    try {
      shapes = shapesOf(document.model(), recipe, recipe.shaping.profiles[row]);
    } catch (const Error& error) {
      problem = sentence(error.what());
    }
    for (int column = 0; column < m_grid->columnCount(); ++column) {
      // An item is kept, as this may be called while it is being changed.
      if (!m_grid->item(row, column)) m_grid->setItem(row, column, new QTableWidgetItem);
      QTableWidgetItem& item = *m_grid->item(row, column);
      item.setData(Qt::EditRole, static_cast<int>(m_dimensions[column].sizeIn(shapes)));
      item.setData(Qt::ForegroundRole, problem.isEmpty() ? QVariant() : QVariant(colorOf(Tone::Danger)));
      item.setToolTip(plainToolTip(problem));
    }
  }
  showChart();
}

void ProfilesPage::showChart() {
  const Sweeper& sweeper = m_workbench->sweeper;
  const Sample* sample = m_workbench->document.sample();
  const bool hasProfiles = m_grid->rowCount() > 0;
  m_add->setEnabled(!m_dimensions.empty() && std::cmp_less(m_grid->rowCount(), mostShapeProfiles));
  m_remove->setEnabled(hasProfiles);
  m_use->setEnabled(m_grid->currentRow() >= 0 && (!sample || sample->followsShapes));
  m_measure->setEnabled(hasProfiles && !sweeper.isBusy());
  m_save->setEnabled(!sweeper.points().empty());
  const char* placeholder = m_dimensions.empty()
                                ? "Profiles are sizes for open dimensions, and this model has none. Free one first."
                            : !hasProfiles     ? "Add a few profiles, to see how time and memory grow with the sizes."
                            : sweeper.isBusy() ? "Measuring…"
                                               : "Press Measure All for a chart of time and memory over the profiles.";
  if (sweeper.points().empty()) {
    m_chart->setPlaceholder(placeholder);
    m_chart->setAccessibleDescription(placeholder);
    m_chart->setMinimumHeight(0);
    return;
  }
  const SweepChart chart(sweeper.points());
  m_chart->setContent({[chart, isStale = sweeper.isStale()](QSizeF size, const Theme& theme) {
    return Chart{chart.drawing(size.width(), theme, isStale)};
  }});
  m_chart->setAccessibleDescription(chart.text());
  m_chart->setMinimumHeight(static_cast<int>(chart.height()));
}

std::vector<ShapeProfile> ProfilesPage::profiles() const {
  std::vector<ShapeProfile> all(m_grid->rowCount());
  for (int row = 0; ShapeProfile& profile : all) {
    for (int column = 0; const OpenDimension& dimension : m_dimensions) {
      const std::int64_t size = m_grid->item(row, column++)->data(Qt::EditRole).toInt();
      profile.emplace_back(dimension.key(), std::clamp(size, dimension.range.least, dimension.range.most));
    }
    ++row;
  }
  return all;
}

void ProfilesPage::setProfiles(std::vector<ShapeProfile> profiles, const QString& description) {
  Document& document = m_workbench->document;
  // The run keeps its shapes, which would otherwise follow the first profile.
  Recipe recipe = document.sample() ? document.recipe() : document.recipeForRun();
  recipe.shaping.profiles = std::move(profiles);
  std::erase(recipe.shaping.profiles, ShapeProfile());
  if (recipe.shaping == document.recipe().shaping) showProfiles();  // a size was out of range, and goes back
  document.setRecipe(recipe, description);
}

void ProfilesPage::addProfile() {
  std::vector<ShapeProfile> all = profiles();
  ShapeProfile added = all.empty() ? ShapeProfile() : all.back();
  const InputShapes run = m_workbench->document.recipeForRun().inputShapes;
  for (const OpenDimension& dimension : m_dimensions | std::views::drop(added.size())) {
    added.emplace_back(dimension.key(), dimension.sizeIn(run));
  }
  if (!all.empty()) {
    const int column = m_grid->currentColumn() >= 0 ? m_grid->currentColumn() : 0;
    const std::int64_t most = std::min<std::int64_t>(m_dimensions[column].range.most, INT32_MAX);
    added[column].second = std::min(std::max<std::int64_t>(added[column].second * 2, 1), most);
  }
  all.push_back(std::move(added));
  setProfiles(std::move(all), "adding a profile");
  m_grid->scrollToBottom();
}

void ProfilesPage::removeProfile() {
  std::vector<ShapeProfile> all = profiles();
  all.erase(m_grid->currentRow() >= 0 ? all.begin() + m_grid->currentRow() : all.end() - 1);
  setProfiles(std::move(all), "removing a profile");
}

void ProfilesPage::saveChart() {
  const SweepChart chart(m_workbench->sweeper.points());
  const Drawing drawing = chart.drawing(SweepChart::usualWidth, currentTheme(), m_workbench->sweeper.isStale());
  askWhereToSave(window(), "Save Chart", m_workbench->document.stem() + ".shapes", drawingFilters(),
                 [drawing, &exporter = m_workbench->exporter](const std::filesystem::path& file) {
                   exporter.exportDrawing(drawing, file);
                 });
}

}  // namespace fusescope::ui
