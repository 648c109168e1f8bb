#include "ui/dialogs/shapes_dialog.h"

#include <QDialog>

#include "optimizer/options.h"
#include "ui/dialogs/file_dialogs.h"
#include "ui/dialogs/profiles_page.h"
#include "ui/document/interface_edits.h"
#include "ui/document/workbench.h"
#include "ui/widgets/banner.h"
#include "ui/widgets/controls.h"
#include "ui/widgets/label.h"
#include "ui/widgets/sheet_view.h"
#include "ui/widgets/size_field.h"
#include "ui/widgets/strings.h"
#include "ui/window/progress_view.h"

namespace fusescope::ui {
namespace {

/// Calls `show` now, and after each change for as long as the widget is there and of this model.
void keepShowing(Document& document, const QWidget* widget, const std::function<void()>& show) {
  QObject::connect(&document, &Document::recipeChanged, widget, [&document, show, graph = document.model().graph] {
    if (graph == document.model().graph) show();
  });
  show();
}

void addFieldRow(Sheet& sheet, const QString& name, QWidget* field) {
  auto* widget = new QWidget;
  auto* label = new Label(name);
  label->setElideMode(Qt::ElideMiddle);
  field->setFixedWidth(130);
  QHBoxLayout* row = makeRow(widget, {}, 10);
  row->addWidget(label, 1);
  row->addWidget(field);
  sheet.add(widget);
}

void writeDimensions(Sheet& sheet, Document& document) {
  const std::vector<OpenDimension> dimensions = independentDimensionsOf(document.model(), document.recipe().shaping);
  sheet.section("Open dimensions");
  sheet.list(dimensions.size(), [&](std::size_t place) {
    addFieldRow(sheet, shown(dimensions[place].name), new SizeField(document, dimensions[place]));
  });
  if (!dimensions.empty()) return;
  sheet.note("This model's shapes are all fixed.");
  std::vector<QWidget*> buttons;
  for (const auto& [title, letters] : {std::pair("Free the batch", "N"), std::pair("Free the image size", "HW")}) {
    if (withOpenAxes(document, letters) == document.recipe()) continue;
    buttons.push_back(makeButton(title, "small", [&document, letters] {
      document.setRecipe(withOpenAxes(document, letters), "freeing a dimension");
    }));
  }
  sheet.buttons(buttons);
}

void writeInputShapes(Sheet& sheet, Document& document) {
  constexpr std::size_t mostRows = 6;
  const Graph& graph = *document.model().graph;
  if (!graph.inputs.empty()) sheet.section("Inputs in a run");
  for (const ValueId id : graph.inputs | std::views::take(mostRows)) {
    auto* widget = new QWidget;
    auto* name = new Label(shown(graph.values[id].name));
    auto* shape = new Label({}, Tone::Muted);
    name->setElideMode(Qt::ElideMiddle);
    QHBoxLayout* row = makeRow(widget, {}, 10);
    row->addWidget(name, 1);
    row->addWidget(shape);
    sheet.add(widget);
    keepShowing(document, shape, [&document, shape, input = graph.values[id]] {
      const InputShapes shapes = document.recipeForRun().inputShapes;
      shape->setText(shown(shapes.contains(input.name)
                               ? std::string(nameOf(input.type.element)) + toString(shapes.at(input.name))
                               : input.type.toString()));
    });
  }
  if (graph.inputs.size() > mostRows) sheet.note(QString("and %1 more").arg(graph.inputs.size() - mostRows));
}

void writeSamples(Sheet& sheet, Document& document) {
  QComboBox* choice = makeChoiceBox("Sample");
  choice->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Fixed);
  Label* notes = Label::wrapping({}, Tone::Muted, Lettering::Small);
  notes->setObjectName("notes");
  const auto use = [&document](std::vector<std::string> sources) { document.setSamples({std::move(sources)}); };
  sheet.section("Samples");
  sheet.add(choice);
  sheet.add(notes);
  sheet.buttons({makeButton("Choose files…", "small", [&sheet, use] { askForSamples(sheet.window(), false, use); }),
                 makeButton("Choose a folder…", "small", [&sheet, use] { askForSamples(sheet.window(), true, use); })});

  // The first entry stands for no sample.
  QObject::connect(choice, &QComboBox::activated, &document, [&document](int entry) {
    document.setSamples(entry == 0
                            ? SampleChoice()
                            : SampleChoice{document.sampleChoice().sources, static_cast<std::size_t>(entry - 1)});
  });
  keepShowing(document, choice, [&document, choice, notes] {
    const Sample* sample = document.sample();
    choice->clear();
    choice->addItem("Generated inputs");
    for (const Sample& each : document.samples()) choice->addItem(shown(each.name));
    choice->setCurrentIndex(sample ? static_cast<int>(document.sampleChoice().current) + 1 : 0);
    notes->setText(sample ? shown(joined(sample->notes, "\n", std::identity()))
                          : "Seeded, and valid: ids lie inside their table, masks are ones, and lengths match.");
    notes->setVisible(!notes->text().isEmpty());
  });
}

void writePictureOptions(Sheet& sheet, Document& document) {
  const Graph& graph = *document.model().graph;
  const auto mayBeImage = [&](ValueId id) { return graph.values[id].type.shape.value_or(Shape(4)).size() >= 3; };
  if (std::ranges::none_of(graph.inputs, mayBeImage)) return;
  sheet.section("Pictures as samples");
  for (const auto& [title, name] : {std::pair("Resize", "image-resize"), std::pair("Normalize", "image-normalize"),
                                    std::pair("Colours", "image-channels"), std::pair("Axes", "input-format")}) {
    const Option& option = *findOption(name);
    QComboBox* box = makeChoiceBox(name);
    box->setToolTip(plainToolTip(shown(option.help)));
    for (const std::string_view choice : option.choices) box->addItem(shown(choice));
    addFieldRow(sheet, title, box);
    const auto show = [&document, &option, box] { box->setCurrentText(shown(option.text(document.recipe()))); };
    keepShowing(document, box, show);
    QObject::connect(&document, &Document::noticed, box, show);  // a refused choice goes back
    QObject::connect(box, &QComboBox::textActivated, &document, [&document, &option](const QString& choice) {
      Recipe recipe = document.recipe();
      option.assign(recipe, {choice.toStdString()});
      document.setRecipe(recipe, "changing how pictures are read");
    });
  }
}

Sheet* makeRunSheet(Document& document) {
  auto* sheet = new Sheet;
  sheet->heading(iconOf("shapes"), "The run", "What Profile measures, and what tensors are computed from.");
  writeDimensions(*sheet, document);
  writeInputShapes(*sheet, document);
  writeSamples(*sheet, document);
  writePictureOptions(*sheet, document);
  return sheet;
}

}  // namespace

void openShapesDialog(QWidget* parent, Workbench& workbench) {
  const QString title = "Shapes and Samples";
  if (auto* open = parent->findChild<QDialog*>(title); open && open->isVisible()) {
    open->raise();
    open->activateWindow();
    return;
  }
  Document& document = workbench.document;
  auto* dialog = new QDialog(parent);
  dialog->setAttribute(Qt::WA_DeleteOnClose);
  dialog->setObjectName(title);
  dialog->setWindowTitle(title);
  auto* banner = new Banner;
  QObject::connect(&document, &Document::noticed, banner, &Banner::present);
  auto* run = new SheetView("The run");
  run->setFixedWidth(350);
  run->setSheet(makeRunSheet(document));
  QObject::connect(&document, &Document::modelChanged, run,
                   [run, &document] { run->setSheet(makeRunSheet(document)); });
  QUndoStack& stack = document.undoStack();
  dialog->addAction(makeAction(dialog, "Take Back", {}, QKeySequence::Undo, [&stack] { stack.undo(); }));
  dialog->addAction(makeAction(dialog, "Do Again", {}, QKeySequence("Ctrl+Shift+Z"), [&stack] { stack.redo(); }));

  QHBoxLayout* halves = makeRow(nullptr);
  halves->addWidget(run);
  halves->addWidget(makeRule(Qt::Vertical));
  halves->addWidget(new ProfilesPage(workbench), 1);
  QFrame* footer = makeFrame("footer");
  QHBoxLayout* row = makeRow(footer, {16, 10, 16, 10}, 12);
  row->addWidget(new ProgressView(document.activities()));
  row->addStretch(1);
  row->addWidget(makeButton("Close", "", [dialog] { dialog->close(); }));
  QVBoxLayout* column = makeColumn(dialog);
  column->addWidget(banner);
  column->addLayout(halves, 1);
  column->addWidget(footer);
  dialog->resize(1080, 680);
  dialog->show();
}

}  // namespace fusescope::ui
