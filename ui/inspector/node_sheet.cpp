#include "model/analysis/attribute_text.h"
#include "model/analysis/operator_docs.h"
#include "model/numeric.h"
#include "profiler/tensor_output.h"
#include "ui/dialogs/documentation_dialog.h"
#include "ui/inspector/sheets.h"
#include "ui/inspector/weight_card.h"
#include "ui/widgets/controls.h"
#include "ui/widgets/items.h"
#include "ui/widgets/strings.h"

namespace fusescope::ui {
namespace {

/// A constant with more elements gets a card instead of a list of its values.
constexpr std::int64_t listedElements = 8;
constexpr int weightCardLimit = 6;

void writeAttributes(Sheet& sheet, const Node& node, const OperatorDocs& docs) {
  const auto isDefaulted = [&](const OperatorDocs::AttributeDocs& attribute) {
    return attribute.byDefault && !std::ranges::contains(node.attributes, attribute.name, &Attribute::name);
  };
  if (node.attributes.empty() && std::ranges::none_of(docs.attributes, isDefaulted)) return;
  sheet.section("Attributes");
  sheet.list(node.attributes.size(), [&](std::size_t place) {
    const Attribute& attribute = node.attributes[place];
    const auto known = std::ranges::find(docs.attributes, attribute.name, &OperatorDocs::AttributeDocs::name);
    sheet.fact(shown(attribute.name), shown(toString(attribute.value)),
               known == docs.attributes.end() ? QString() : shown(known->description).simplified());
  });
  for (const OperatorDocs::AttributeDocs& attribute : docs.attributes | std::views::filter(isDefaulted)) {
    sheet.fact(shown(attribute.name), shown(toString(*attribute.byDefault)) + " (default)",
               shown(attribute.description).simplified(), Tone::Muted);
  }
}

/// "[1, -1]" or "[batch, 384]"; empty if the elements are many or not known.
QString elementsOf(const Value& value) {
  if (value.symbolic) return shown(toString(*value.symbolic));
  const Tensor* tensor = value.constant();
  if (!tensor || tensor->size() > listedElements || !isNumeric(tensor->type())) return {};
  try {
    QStringList elements;
    for (std::int64_t place = 0; place < tensor->size(); ++place) elements << shown(elementText(*tensor, place));
    return tensor->extents().empty() ? elements.front() : '[' + elements.join(", ") + ']';
  } catch (const Error&) {
    return "missing";  // its file is; the Problems list says which
  }
}

/// The item at the other end of one of the subject's inputs or outputs, or `none`.
ItemId neighbourOf(const Subject& subject, const Value& value, bool isInput) {
  const Diagram& diagram = *subject.selection.diagram;
  const ItemId self = subject.selection.item;
  const auto isThisValue = [name = shown(value.name), &diagram](const Diagram::Link& link) {
    return diagram.tensors[link.signal].name == name;
  };
  if (isInput) {
    const auto links = diagram.linksInto(self);
    const auto link = std::ranges::find_if(links, isThisValue);
    return link == links.end() ? none : diagram.tensors[link->signal].producer;
  }
  const auto link = std::ranges::find_if(diagram.links, [&](const Diagram::Link& each) {
    return diagram.tensors[each.signal].producer == self && isThisValue(each);
  });
  return link == diagram.links.end() ? none : link->consumer;
}

void writeEnds(const Subject& subject, const Node& node, const OperatorDocs& docs, bool isInput) {
  const std::vector<ValueId>& values = isInput ? node.inputs : node.outputs;
  const std::vector<OperatorDocs::Parameter>& parameters = isInput ? docs.inputs : docs.outputs;
  std::size_t longest = 4;
  for (const auto& parameter : docs.inputs | std::views::take(node.inputs.size()))
    longest = std::max(longest, parameter.name.size());
  for (const auto& parameter : docs.outputs | std::views::take(node.outputs.size()))
    longest = std::max(longest, parameter.name.size());
  if (!values.empty())
    subject.sheet.section(isInput ? "Inputs" : "Outputs",
                          std::min(static_cast<int>(longest) + 1, Sheet::usualNameLength));
  subject.sheet.list(values.size(), [&](std::size_t slot) {
    if (values[slot] == none) return;
    const Value& value = subject.item().graph->values[values[slot]];
    const OperatorDocs::Parameter* parameter =
        parameters.empty() ? nullptr : &parameters[std::min(slot, parameters.size() - 1)];
    const QString name = parameter ? shown(parameter->name) : QString::number(slot);
    const QString elements = elementsOf(value);
    const QString type = shown(value.type.toString()) + (elements.isEmpty() ? "" : " = " + elements);
    const QString help = shown(value.name) + (parameter ? "\n\n" + shown(parameter->description).simplified() : "");
    const ItemId neighbour = neighbourOf(subject, value, isInput);
    subject.sheet.fact(
        name, type, help, neighbour == none ? Tone::Normal : Tone::Accent,
        neighbour == none ? std::function<void()>()
                          : [&workbench = subject.workbench, diagram = subject.selection.diagram, neighbour] {
                              workbench.select(diagram, neighbour);
                            });
  });
}

void writeWeights(const Subject& subject, const Node& node) {
  int cards = 0;
  for (const ValueId id : node.is("Constant") ? node.outputs : node.inputs) {
    if (id == none) continue;
    const Value& value = subject.item().graph->values[id];
    if (!value.constant() || value.constant()->size() <= listedElements || cards == weightCardLimit) continue;
    if (cards++ == 0) subject.sheet.section("Weights");
    subject.sheet.add(new WeightCard(shown(value.name), *value.constant(), subject.workbench.exporter));
  }
}

void writeDocumentation(Sheet& sheet, const Node& node, const OperatorDocs& docs) {
  if (docs.description.empty()) return;
  sheet.section("About " + shown(node.op));
  sheet.note(summaryOf(docs), Tone::Normal);
  sheet.buttons({makeButton("Full documentation…", "small", [&sheet, op = shown(node.op), docs] {
    openDocumentationDialog(sheet.window(), op, docs);
  })});
}

}  // namespace

void writeNode(const Subject& subject, bool withDocumentation) {
  const Diagram::Item& item = subject.item();
  const Node& node = item.graph->nodes[item.node];
  const OperatorDocs docs = withDocumentation
                                ? operatorDocs(subject.workbench.document.model(), node).value_or(OperatorDocs())
                                : OperatorDocs();
  Sheet& sheet = subject.sheet;
  sheet.heading(iconOf(item), shown(node.op), shown(node.name.empty() ? node.label() : node.name));
  if (!node.domain.empty()) sheet.fact("Domain", shown(node.domain));
  if (!item.problem.isEmpty()) sheet.note(item.problem, Tone::Danger);
  writePrecision(subject);
  writeAttributes(sheet, node, docs);
  writeEnds(subject, node, docs, true);
  writeEnds(subject, node, docs, false);
  writeProbeButton(subject);
  writeWeights(subject, node);
  writeClustersOf(subject);
  writeFusionHere(subject);
  writeCost(subject);
  writeDocumentation(sheet, node, docs);
  if (!node.metadata.empty()) sheet.section("Metadata");
  sheet.list(node.metadata.size(), [&](std::size_t place) {
    const auto& [key, text] = node.metadata[place];
    sheet.fact(shown(key), shown(text).left(160), shown(key + "\n" + text));
  });
}

}  // namespace fusescope::ui
