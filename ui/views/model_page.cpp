#include "ui/views/model_page.h"

#include <QFileInfo>

#include "model/units.h"
#include "profiler/dimensions.h"
#include "ui/dialogs/interface_dialog.h"
#include "ui/inspector/sheets.h"
#include "ui/views/treemap_view.h"
#include "ui/widgets/controls.h"
#include "ui/widgets/label.h"
#include "ui/widgets/sheet_view.h"
#include "ui/widgets/strings.h"

namespace fusescope::ui {
namespace {

void writeOrigin(Sheet& sheet, const Document& document) {
  const Model& model = document.model();
  const QFileInfo file(document.file());
  sheet.heading(iconOf("file"), file.fileName(), file.absolutePath());
  sheet.section("Format");
  if (!model.graph->name.empty()) sheet.fact("Graph", shown(model.graph->name));
  sheet.fact("Producer", model.producer.empty() ? "Not stated" : shown(model.producer + " " + model.producerVersion));
  sheet.fact("IR version", QString::number(model.irVersion));
  sheet.fact("File size", shownBytes(file.size()), "Weights in other files apart");
  sheet.section("Opsets");
  sheet.list(model.opsets.size(), [&](std::size_t place) {
    const auto& [domain, version] = *std::next(model.opsets.begin(), static_cast<std::ptrdiff_t>(place));
    sheet.fact(domain.empty() ? "ai.onnx" : shown(domain), QString::number(version));
  });
}

void writeOperatorCounts(Sheet& sheet, const Graph& graph) {
  std::map<std::string, int> counts;
  for (const Node& node : graph.nodes) ++counts[node.op];
  std::vector<std::pair<std::string, int>> sorted(counts.begin(), counts.end());
  std::ranges::stable_sort(sorted, std::greater(), &std::pair<std::string, int>::second);
  if (!sorted.empty()) sheet.section("Operators", 26);
  sheet.list(sorted.size(), [&](std::size_t place) {
    sheet.fact(shown(sorted[place].first), shown(formatInteger(sorted[place].second)));
  });
}

}  // namespace

ModelPage::ModelPage(Workbench& workbench)
    : m_document(&workbench.document),
      m_facts(new SheetView("Model facts")),
      m_treemap(new TreemapView(workbench.document)),
      m_measure(makeTabs("Measure", {"MACs", "Parameters"}, "segments")),
      m_grouping(makeTabs("Grouping", {"By operator", "By block"}, "segments")),
      m_caveat(new Label("MACs are counted with each open dimension as 1.", Tone::Muted, Lettering::Small)) {
  setRole(this, "panel");
  m_grouping->setCurrentIndex(static_cast<int>(Treemap::Grouping::ByBlock));
  QHBoxLayout* choices = makeRow(nullptr, {}, 8);
  choices->addWidget(m_measure);
  choices->addStretch();
  choices->addWidget(m_grouping);
  QVBoxLayout* charts = makeColumn(nullptr, {8, 14, 16, 16}, 10);
  charts->addLayout(choices);
  charts->addWidget(m_treemap, 1);
  charts->addWidget(m_caveat);
  QHBoxLayout* row = makeRow(this);
  row->addWidget(m_facts, 2);
  row->addLayout(charts, 3);

  connect(m_document, &Document::modelChanged, this, &ModelPage::refresh);
  for (const QTabBar* choice : {m_measure, m_grouping})
    connect(choice, &QTabBar::currentChanged, this, &ModelPage::chart);
}

void ModelPage::showEvent(QShowEvent* /*event*/) { refresh(); }

void ModelPage::refresh() {
  if (!isVisible() || !m_document->isOpen()) return;
  const Model& model = m_document->model();
  auto* sheet = new Sheet;
  writeOrigin(*sheet, *m_document);
  writeInterface(*sheet, model,
                 [this](ValueId value, bool isInput) { openInterfaceDialog(window(), *m_document, value, isInput); });
  sheet->note("Click one to rename it, or to fix or free a dimension.", Tone::Faint);
  if (!model.metadata.empty()) sheet->section("Metadata");
  sheet->list(model.metadata.size(), [&](std::size_t place) {
    sheet->fact(shown(model.metadata[place].first), shown(model.metadata[place].second));
  });
  writeOperatorCounts(*sheet, *model.graph);
  m_facts->setSheet(sheet);
  chart();
}

void ModelPage::chart() {
  m_caveat->setVisible(!openDimensionsOf(m_document->model()).empty());
  m_treemap->chart(static_cast<Treemap::Measure>(m_measure->currentIndex()),
                   static_cast<Treemap::Grouping>(m_grouping->currentIndex()));
}

}  // namespace fusescope::ui
