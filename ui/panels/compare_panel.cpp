#include "ui/panels/compare_panel.h"

#include "model/units.h"
#include "ui/document/workbench.h"
#include "ui/widgets/controls.h"
#include "ui/widgets/sheet_view.h"
#include "ui/widgets/strings.h"
#include "ui/widgets/table.h"

namespace fusescope::ui {

struct ComparePanel::Difference {
  QString kind;
  Tone tone = Tone::Normal;
  std::string subject;
  std::string details;
  DiagramPtr diagram;  ///< of the side that has `node`
  std::optional<NodePath> node;

  static std::vector<Difference> allOf(const ComparedModels& models);
};

std::vector<ComparePanel::Difference> ComparePanel::Difference::allOf(const ComparedModels& models) {
  using enum ModelDiff::Change;
  std::vector<Difference> all;
  all.reserve(models.result.diff.interface.size() + models.result.diff.weights.size());
  for (const std::string& change : models.result.diff.interface)
    all.push_back({"Interface", Tone::Warning, "The model", change});
  for (const ModelDiff::NodePair& pair : models.result.diff.nodes) {
    if (pair.change == Same) continue;
    const ComparedModels::Side& side = pair.change == Added ? models.b : models.a;
    const Node& node = side.model.graph->nodes[pair.change == Added ? pair.b : pair.a];
    Difference& row = all.emplace_back("Changed", Tone::Warning, node.label(),
                                       joined(pair.details, "; ", std::identity()), side.diagram, node.origins.front());
    if (pair.change == Added) std::tie(row.kind, row.tone) = std::pair("Added", Tone::Good);
    if (pair.change == Removed) std::tie(row.kind, row.tone) = std::pair("Removed", Tone::Danger);
  }
  const Graph& graph = *models.a.model.graph;
  for (const ModelDiff::WeightPair& pair : models.result.diff.weights) {
    const Value& weight = graph.values[pair.a];
    Difference& row = all.emplace_back("Weight", Tone::Accent, weight.name, pair.detail, models.a.diagram);
    if (!weight.consumers.empty()) row.node = graph.nodes[weight.consumers.front()].origins.front();
  }
  return all;
}

namespace {

void writeComparison(Sheet& sheet, const Comparison& result) {
  using enum ModelDiff::Change;
  sheet.fact("Nodes",
             shown(formatted("{} added, {} removed, {} changed", formatInteger(result.diff.count(Added)),
                             formatInteger(result.diff.count(Removed)), formatInteger(result.diff.count(Changed)))));
  sheet.fact("Weights", result.diff.weights.empty()
                            ? "None differ"
                            : shown(formatInteger(std::ssize(result.diff.weights))) + " differ");
  if (result.speed) {
    const auto timeOf = [](const Timing& timing) {
      return shown(formatMilliseconds(timing.median) + " ± " + formatMilliseconds(timing.spread()));
    };
    if (!result.speed->device.empty()) sheet.fact("Ran on", shown(result.speed->device));
    sheet.fact("Latency of A", timeOf(result.speed->a));
    sheet.fact("Latency of B", timeOf(result.speed->b));
    sheet.fact("Speed", shown(result.speed->verdict()));
  }
  if (!result.whyNotRun.empty()) sheet.note("Not run: " + shown(result.whyNotRun), Tone::Warning);
  if (!result.outputs.empty()) sheet.section("Outputs");
  sheet.list(result.outputs.size(), [&](std::size_t place) {
    const Comparison::Output& output = result.outputs[place];
    sheet.fact(shown(output.name), output.deviation.absolute == 0
                                       ? "Identical"
                                       : shown(formatted("Off by up to {} ({} of its largest value)",
                                                         formatNumber(output.deviation.absolute),
                                                         formatPercent(output.deviation.relative))));
  });
}

}  // namespace

ComparePanel::ComparePanel(Workbench& workbench)
    : m_workbench(&workbench),
      m_table(new Table("Differences", {{"Change", 90}, {"Where"}, {"How"}})),
      m_summary(new SheetView("Comparison")) {
  setWindowTitle("Differences");
  m_table->setPlaceholder("The two models have the same nodes, weights, inputs and outputs.");
  m_summary->setFixedWidth(350);
  QHBoxLayout* row = makeRow(this);
  row->addWidget(m_table, 1);
  row->addWidget(makeRule(Qt::Vertical));
  row->addWidget(m_summary);

  connect(&workbench.comparer, &Comparer::changed, this, &ComparePanel::refresh);
  connect(m_table, &Table::picked, this, [this](const std::vector<int>& records) {
    if (records.empty()) return;
    const Difference& difference = (*m_differences)[records.front()];
    if (!difference.node) return;
    const std::vector<ItemId> items = difference.diagram->itemsOf({&*difference.node, 1});
    if (!items.empty()) m_workbench->select(difference.diagram, items.front(), this);
  });
}

void ComparePanel::refresh() {
  const ComparedModelsPtr& compared = m_workbench->comparer.compared();
  m_differences = std::make_shared<const std::vector<Difference>>(compared ? Difference::allOf(*compared)
                                                                           : std::vector<Difference>());
  m_table->setRecords(static_cast<int>(m_differences->size()), [all = m_differences](int record, int column) {
    const Difference& difference = (*all)[record];
    if (column == 0) return Cell{.text = difference.kind, .tone = difference.tone};
    return column == 1 ? Cell{.text = shown(difference.subject)}
                       : Cell{.text = shown(difference.details), .tone = Tone::Muted};
  });
  auto* sheet = new Sheet;
  if (compared) writeComparison(*sheet, compared->result);
  m_summary->setSheet(sheet);
}

}  // namespace fusescope::ui
