#include "ui/dialogs/preprocess_dialog.h"

#include <QLineEdit>
#include <QSignalBlocker>

#include "optimizer/aliases.h"
#include "ui/dialogs/file_dialogs.h"
#include "ui/dialogs/form_dialog.h"
#include "ui/dialogs/preprocess_view.h"
#include "ui/document/document.h"
#include "ui/widgets/controls.h"
#include "ui/widgets/label.h"
#include "ui/widgets/sheet.h"
#include "ui/widgets/strings.h"

namespace fusescope::ui {
namespace {

/// A control for each step, which holds what follows the step's name in the option's text.
class PreprocessForm : public QWidget {
 public:
  PreprocessForm(const Document& document, std::vector<ImageInput> inputs)
      : m_document(document),
        m_inputs(std::move(inputs)),
        m_steps(document.recipe().edits.preprocessing),
        m_view(new PreprocessView(document.recipe().images.resize)) {
    m_sheet->heading(iconOf("tensor"), "Preprocess", "The steps become nodes, in an export too.");
    addControls();
    m_sheet->setFixedWidth(370);
    QHBoxLayout* row = makeRow(this);
    row->addWidget(m_sheet);
    row->addWidget(m_view, 1);

    connect(m_input, &QComboBox::currentIndexChanged, this, [this] { showSteps(); });
    for (const QComboBox* box : {m_format, m_colour})
      connect(box, &QComboBox::activated, this, [this] { takeSteps(); });
    connect(&m_reading, &JobSlot::failed, this, [this](const Error& error) { remark(error.what(), Tone::Danger); });
    showSteps();
  }

  /// Throws if the steps do not suit the inputs.
  [[nodiscard]] Recipe recipe() const {
    Recipe recipe = m_document.recipe();
    for (const ImageInput& input : m_inputs) {
      const auto steps = m_steps.find(input.name);
      if (steps == m_steps.end()) {
        removePreprocessing(recipe, input.name);
      } else {
        setPreprocessing(recipe, input, Preprocessing::from(steps->second));
      }
    }
    return recipe;
  }

 private:
  void addControls() {
    m_sheet->section("Image", 11);
    m_input = addChoice("Input");
    for (const ImageInput& input : m_inputs) m_input->addItem(shown(input.name));
    m_format = addChoice("Format");
    m_format->addItem("As the model has it");
    for (const PixelFormat& format : pixelFormats()) m_format->addItem(shown(format.title), shown(format.name));
    m_size = addField("Size", "The model's, or 640x480");
    m_sheet->section("Steps, in this order", 11);
    m_fields["crop"] = addField("Crop", "left, top, WxH");
    m_fields["resize"] = addField("Resize", "WxH");
    m_colour = addChoice("Colour");
    for (const std::string_view name : colourNames())
      m_colour->addItem(name == "grey" ? "Grey" : shown(name).toUpper(), shown(name));
    m_fields["matrix"] = addField("Matrix", "3 rows of 4, in 256ths");
    m_fields["mean"] = addField("Mean", "0, or one for each channel");
    m_fields["std"] = addField("Deviation", "1, or one for each channel");
    m_fields["pad"] = addField("Padding", "left, top, right, bottom, value");
    m_sheet->buttons({makeButton("Read a File…", "", [this] { askForFile(); })});
    m_sheet->add(m_remark);
  }

  template <class Control>
  Control* addControl(const QString& name, Control* control) {
    control->setAccessibleName(name);
    control->setFixedWidth(250);
    m_sheet->fact(name, control);
    return control;
  }

  QComboBox* addChoice(const QString& name) { return addControl(name, makeChoiceBox(name)); }

  QLineEdit* addField(const QString& name, const QString& example) {
    QLineEdit* field = addControl(name, new QLineEdit);
    field->setPlaceholderText(example);
    connect(field, &QLineEdit::textEdited, this, [this] { takeSteps(); });
    return field;
  }

  [[nodiscard]] const ImageInput& input() const { return m_inputs[m_input->currentIndex()]; }

  /// From the text of the input's steps to the controls.
  void showSteps() {
    const QStringList steps = shown(m_steps.contains(input().name) ? m_steps[input().name] : "").split(' ');
    std::map<QString, QString> operands{{"colour", "rgb"}};
    for (const QString& step : steps) operands[step.section(':', 0, 0)] = step.section(':', 1);
    if (steps.contains("resize")) operands["resize"] = shown(resizedByDefault().toString());
    m_format->setCurrentIndex(std::max(m_format->findData(steps[0].section(':', 0, 0)), 0));
    m_size->setText(steps[0].section(':', 1));
    m_colour->setCurrentIndex(m_colour->findData(operands["colour"]));
    for (const auto& [name, field] : m_fields) {
      field->setText(operands[name].replace(',', ", "));
      field->setCursorPosition(0);
    }
    takeSteps();
  }

  [[nodiscard]] ImageSize resizedByDefault() const {
    const Preprocessing steps = fittedTo(Preprocessing::from(m_steps.at(input().name)), input());
    return steps.resize.value_or(steps.crop ? steps.crop->size : steps.size);
  }

  /// From the controls to the text, and on to the preview.
  void takeSteps() {
    const bool isOn = m_format->currentIndex() > 0;
    const auto operandsIn = [](const QLineEdit* field) { return field->text().remove(' ').replace(u'×', 'x'); };
    m_size->setEnabled(isOn);
    m_colour->setEnabled(isOn && operandsIn(m_fields["matrix"]).isEmpty());
    QString text = m_format->currentData().toString();
    if (!operandsIn(m_size).isEmpty()) text += ':' + operandsIn(m_size);
    if (m_colour->isEnabled()) text += " colour:" + m_colour->currentData().toString();
    for (const auto& [name, field] : m_fields) {
      field->setEnabled(isOn);
      if (!operandsIn(field).isEmpty()) text += ' ' + name + ':' + operandsIn(field);
    }
    m_steps.erase(input().name);
    if (isOn) m_steps[input().name] = text.toStdString();
    m_view->preview(input(), isOn ? text.toStdString() : "");
  }

  void askForFile() {
    askWhatToOpen(this, "Read a File for insert_op_conf", "All files (*)", [this](const std::filesystem::path& file) {
      m_reading.start(
          [file, edits = m_document.recipe().edits, model = m_document.source()](const Monitor&) {
            Recipe read{.edits = edits};
            read.edits.preprocessing.clear();
            const std::vector<std::string> warnings =
                setOptions(read, {{"insert_op_conf", file.string()}}, [&]() -> const Model& { return model; });
            return std::pair(read.edits.preprocessing, warnings.empty() ? "" : warnings[0]);
          },
          [this](const std::pair<std::map<std::string, std::string>, std::string>& read) {
            m_steps = read.first;
            remark(read.second, Tone::Warning);
            const QSignalBlocker quiet(m_input);
            if (!m_steps.empty()) m_input->setCurrentText(shown(m_steps.begin()->first));
            showSteps();
          });
    });
  }

  void remark(std::string_view text, Tone tone) {
    m_remark->setTone(tone);
    m_remark->setText(text.empty() ? "" : warningInWindow(text).left(300));
  }

  const Document& m_document;
  std::vector<ImageInput> m_inputs;
  std::map<std::string, std::string> m_steps;  ///< by input, as they are typed
  Sheet* m_sheet = new Sheet;
  PreprocessView* m_view;
  QComboBox* m_input = nullptr;
  QComboBox* m_format = nullptr;
  QComboBox* m_colour = nullptr;
  QLineEdit* m_size = nullptr;
  std::map<QString, QLineEdit*> m_fields;  ///< by step
  Label* m_remark = Label::wrapping({});
  JobSlot m_reading;
};

}  // namespace

void openPreprocessDialog(QWidget* parent, Document& document) {
  std::vector<ImageInput> images;
  for (const Value& input : inputsBeforePreprocessing(document.source(), document.recipe().edits)) {
    if (const auto image = ImageInput::of(input)) images.push_back(*image);
  }
  if (images.empty()) {
    emit document.noticed({.text = "No input of this model is a batch of images of 1 or 3 channels."});
    return;
  }
  auto* form = new PreprocessForm(document, std::move(images));
  auto* dialog = new FormDialog(parent, "Preprocess", form, [&document, form] {
    document.setRecipe(form->recipe(), "changing the preprocessing");
  });
  dialog->resize(1020, dialog->sizeHint().height());
  dialog->open();
}

}  // namespace fusescope::ui
