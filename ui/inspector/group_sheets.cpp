#include "model/units.h"
#include "profiler/dimensions.h"
#include "ui/dialogs/interface_dialog.h"
#include "ui/inspector/device_sheets.h"
#include "ui/inspector/sheets.h"
#include "ui/inspector/wording.h"
#include "ui/widgets/controls.h"
#include "ui/widgets/items.h"
#include "ui/widgets/strings.h"

namespace fusescope::ui {
namespace {

QString countOf(std::int64_t count) { return shown(formatCount(static_cast<double>(count))); }

bool hasOpenDimensions(const Subject& subject) {
  return !openDimensionsOf(subject.workbench.document.model()).empty() &&
         (!subject.selection.diagram || subject.selection.diagram != subject.workbench.planner.diagram());
}

void writeSize(const Subject& subject, int nodes, const Cost& cost) {
  subject.sheet.figures(
      {{"Nodes", shown(formatInteger(nodes))},
       {hasOpenDimensions(subject) ? "MACs at size 1" : "MACs", countOf(cost.macs), wording::countedMacs},
       {"Parameters", countOf(cost.parameters)},
       {"Weights", shownBytes(cost.weightBytes)}});
}

void writeItems(const Subject& subject, const QString& title, const DiagramPtr& diagram,
                const std::vector<ItemId>& items) {
  if (!items.empty()) subject.sheet.section(title);
  subject.sheet.list(items.size(), [&](std::size_t place) {
    subject.linkTo(diagram, items[place], cellOf(diagram->items[items[place]]));
  });
}

ItemId itemOfValue(const Diagram& diagram, ValueId value, bool isInput) {
  const auto found = std::ranges::find_if(diagram.items, [&](const Diagram::Item& item) {
    return item.graph == diagram.graph.get() && item.value == value &&
           item.kind == (isInput ? Diagram::Kind::Input : Diagram::Kind::Output);
  });
  return found == diagram.items.end() ? none : static_cast<ItemId>(found - diagram.items.begin());
}

}  // namespace

void Subject::linkTo(const DiagramPtr& diagram, ItemId item, const Cell& cell) const {
  sheet.link(cell, [&workbench = workbench, diagram, item] { workbench.select(diagram, item); });
}

void writeCost(const Subject& subject) {
  Sheet& sheet = subject.sheet;
  const Cost& cost = subject.item().cost;
  sheet.section(hasOpenDimensions(subject) ? "By count, with open sizes as 1" : "By count");
  if (cost.macs > 0) sheet.fact("MACs", countOf(cost.macs), wording::countedMacs);
  if (cost.parameters > 0) sheet.fact("Parameters", countOf(cost.parameters) + " in " + shownBytes(cost.weightBytes));
  sheet.fact("Reads", shownBytes(cost.inputBytes), "Weights apart");
  sheet.fact("Writes", shownBytes(cost.outputBytes), "If nothing were fused");
}

void writeProbeButton(const Subject& subject) {
  Prober& prober = subject.workbench.prober;
  const bool isOverview = subject.selection == Selection();
  const std::vector<std::string> tensors = isOverview ? prober.outputs() : prober.tensorsOf(subject.selection);
  if (tensors.empty()) return;
  const char* text = isOverview                        ? "Look at the outputs…"
                     : subject.selection.nodes.empty() ? "Look at the values…"
                     : tensors.size() == 1             ? "Look at the result…"
                                                       : "Look at the results…";
  QPushButton* button = makeButton(text, "small", [&prober, tensors] { prober.probe(tensors); });
  button->setToolTip("Runs the model this far, and shows the values, their histogram and their image");
  subject.sheet.buttons({button});
}

void writeInterface(Sheet& sheet, const Model& model, const std::function<void(ValueId, bool)>& clicked) {
  for (const bool isInput : {true, false}) {
    const std::vector<ValueId>& values = isInput ? model.graph->inputs : model.graph->outputs;
    if (!values.empty()) sheet.section(isInput ? "Inputs" : "Outputs");
    sheet.list(values.size(), [&](std::size_t place) {
      const Value& value = model.graph->values[values[place]];
      sheet.link({.text = shown(value.name), .detail = shown(value.type.toString())},
                 [clicked, id = values[place], isInput] { clicked(id, isInput); });
    });
  }
}

void writeOverview(const Subject& subject) {
  const Document& document = subject.workbench.document;

  subject.sheet.heading(iconOf("graph"), fromPath(document.file().filename()),
                        "Select a node, a block or a cluster to see all that is known of it.");
  writeSize(subject, static_cast<int>(document.model().graph->nodes.size()), document.cost());
  writeInterface(subject.sheet, document.model(),
                 [&workbench = subject.workbench, diagram = document.diagram()](ValueId value, bool isInput) {
                   if (const ItemId item = itemOfValue(*diagram, value, isInput); item != none)
                     workbench.select(diagram, item);
                 });
  writeProbeButton(subject);
  writeDeviceUse(subject);
}

void writeValue(const Subject& subject) {
  const Diagram::Item& item = subject.item();
  const DiagramPtr& diagram = subject.selection.diagram;
  const Value& value = item.graph->values[item.value];
  Sheet& sheet = subject.sheet;
  sheet.heading(iconOf(item), shown(value.name), {});
  if (!item.problem.isEmpty()) sheet.note(item.problem, Tone::Danger);
  sheet.section(item.kind == Diagram::Kind::Output ? "Output" : "Input");
  sheet.fact("Type", shown(nameOf(value.type.element)));
  sheet.fact("Shape", value.type.shape ? shown(toString(*value.type.shape)) : "Unknown");
  writeProbeButton(subject);

  Document& document = subject.workbench.document;
  const Graph& open = *document.model().graph;
  const bool isInput = item.kind == Diagram::Kind::Input;
  const std::vector<ValueId>& ends = isInput ? open.inputs : open.outputs;
  const auto end = std::ranges::find(ends, value.name, [&](ValueId id) { return open.values[id].name; });
  if (end != ends.end() && item.graph == diagram->graph.get()) {
    sheet.buttons({makeButton(
        isInput ? "Rename, fix or free a dimension…" : "Rename…", "small",
        [&sheet, &document, id = *end, isInput] { openInterfaceDialog(sheet.window(), document, id, isInput); })});
  }
  writeItems(subject, "Comes from", diagram, diagram->producersOf(subject.selection.item));
  writeItems(subject, "Read by", diagram, diagram->consumersOf(subject.selection.item));
}

void writeGroup(const Subject& subject) {
  const Selection& selection = subject.selection;
  if (selection.diagram) {
    const Diagram::Item& item = subject.item();
    subject.sheet.heading(iconOf(item), item.title, item.name == item.title ? QString() : item.name);
    if (!item.problem.isEmpty()) subject.sheet.note(item.problem, Tone::Danger);
    writeSize(subject, item.nodeCount, item.cost);
    writeProbeButton(subject);
    writePrecision(subject);
    writeClustersOf(subject);
    writeFusionHere(subject);
    writeItems(subject, "Contents", selection.diagram, item.children);
    return;
  }
  const DiagramPtr& diagram = subject.workbench.document.diagram();
  const std::vector<ItemId> items = diagram->itemsOf(selection.nodes);
  Cost cost;
  for (ItemId end = 0; const ItemId item : items) {
    if (item < end) continue;  // counted with the node that owns its body
    cost += diagram->items[item].cost;
    end = diagram->items[item].end;
  }
  subject.sheet.heading(iconOf("graph"), shown(counted(std::ssize(selection.nodes), "node")), {});
  writeSize(subject, static_cast<int>(selection.nodes.size()), cost);
  writeProbeButton(subject);
  writePrecision(subject);
  writeClustersOf(subject);
  writeFusionHere(subject);
  writeItems(subject, "Nodes", diagram, items);
}

}  // namespace fusescope::ui
