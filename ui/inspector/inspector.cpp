#include "ui/inspector/inspector.h"

#include "model/analysis/operator_docs.h"
#include "ui/document/workbench.h"
#include "ui/inspector/sheets.h"

namespace fusescope::ui {
namespace {

/// Nodes that are all drawn as one item of the Original view are that item.
Selection withItem(Selection selection, const DiagramPtr& original) {
  if (selection.diagram || !original) return selection;
  const std::vector<ItemId> items = original->itemsOf(selection.nodes);
  if (items.size() == 1) return {std::move(selection.nodes), original, items.front()};
  return selection;
}

}  // namespace

Inspector::Inspector(Workbench& workbench) : SheetView("Inspector"), m_workbench(&workbench) {
  setWindowTitle("Inspector");
  m_pending.setSingleShot(true);
  connect(&m_pending, &QTimer::timeout, this, &Inspector::rewrite);
  connect(&workbench.measurer, &Measurer::changed, this, [this] { m_pending.start(); });
  connect(&workbench.checker, &Checker::changed, this, [this] { m_pending.start(); });
  connect(&workbench.deviceComparer, &DeviceComparer::changed, this, [this] { m_pending.start(); });
  connect(&workbench.document, &Document::opened, this, &Inspector::loadDocumentation);
  connect(&workbench.document, &Document::selectionChanged, this, [this](const QObject* origin) {
    m_isNewSubject = m_isNewSubject || origin != &m_workbench->planner;
    m_pending.start();
  });
}

/// The first look-up loads every schema. Later ones are quick enough for this thread.
void Inspector::loadDocumentation() {
  if (m_hasDocumentation) return;
  m_loading.start([](const Monitor&) { return operatorDocs({.opsets = {{"", 17}}}, {.op = "Relu"}); },
                  [this](const std::optional<OperatorDocs>&) {
                    m_hasDocumentation = true;
                    m_pending.start();
                  });
}

void Inspector::rewrite() {
  if (!m_workbench->document.isOpen()) return;
  const Selection selection = withItem(m_workbench->document.selection(), m_workbench->document.diagram());
  const Diagram::Item* item = selection.diagram ? &selection.diagram->items[selection.item] : nullptr;
  auto* sheet = new Sheet;
  const Subject subject{*sheet, *m_workbench, selection};
  if (selection.edge) {
    writeEdge(subject);
  } else if (!selection.pattern.empty()) {
    writePattern(subject);
  } else if (!item && selection.nodes.empty()) {
    writeOverview(subject);
  } else if (item && item->node != none) {
    writeNode(subject, m_hasDocumentation);
  } else if (item && item->value != none) {
    writeValue(subject);
  } else if (item && item->cluster != none && selection.diagram == m_workbench->planner.diagram()) {
    writeCluster(subject, item->cluster);
  } else {
    writeGroup(subject);
  }
  setSheet(sheet, !std::exchange(m_isNewSubject, false));
}

}  // namespace fusescope::ui
