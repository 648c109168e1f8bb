#include "ui/inspector/weight_card.h"

#include "model/units.h"
#include "ui/dialogs/file_dialogs.h"
#include "ui/dialogs/tensor_dialog.h"
#include "ui/document/exporter.h"
#include "ui/widgets/controls.h"
#include "ui/widgets/histogram_view.h"
#include "ui/widgets/label.h"
#include "ui/widgets/strings.h"

namespace fusescope::ui {

WeightCard::WeightCard(const QString& name, const Tensor& tensor, Exporter& exporter) {
  setRole(this, "tile");
  auto* title = new Label(name, Tone::Normal, Lettering::Strong);
  title->setElideMode(Qt::ElideLeft);
  auto* histogram = new HistogramView;
  histogram->setFixedHeight(76);
  Label* summary = Label::wrapping("Reading…\n", Tone::Muted, Lettering::Small);
  summary->setObjectName("statistics");
  const NamedTensor named{name.toStdString(), tensor};
  QPushButton* values = makeButton(
      "Values…", "small", [this, named, &exporter] { openTensorDialog(window(), exporter, {named}, {}, "nchw"); });
  QPushButton* save = makeButton("Save as .npy…", "small", [this, name, named, &exporter] {
    askWhereToSave(
        window(), "Save Weights", fileNameFrom(name), {"NumPy array (*.npy)"},
        [named, &exporter](const std::filesystem::path& file) { exporter.exportTensor(named, file, "nchw"); });
  });

  QVBoxLayout* column = makeColumn(this, {10, 8, 10, 10}, 3);
  column->addWidget(title);
  column->addWidget(new Label(shown(formatted("{}{} · {}", nameOf(tensor.type()), toString(tensor.extents()),
                                              formatBytes(static_cast<double>(tensor.byteSize())))),
                              Tone::Muted, Lettering::Small));
  column->addSpacing(4);
  column->addWidget(histogram);
  column->addWidget(summary);
  QHBoxLayout* buttons = makeRow(nullptr, {0, 4, 0, 0}, 6);
  for (QPushButton* button : {values, save}) {
    button->setEnabled(false);
    buttons->addWidget(button);
  }
  buttons->addStretch();
  column->addLayout(buttons);

  connect(&m_reading, &JobSlot::failed, this, [=](const Error& error) {
    histogram->hide();
    summary->setText(sentence(error.what()));
    summary->setTone(Tone::Warning);
    for (QPushButton* button : {values, save}) button->setEnabled(tensor.type() == ElementType::String);
  });
  m_reading.start([tensor](const Monitor& monitor) { return statisticsOf(tensor, 48, monitor.stop); },
                  [=](WeightStatistics statistics) {
                    summary->setText(describeStatistics(statistics, "\n"));
                    summary->setTone(statistics.nans + statistics.infinities > 0 ? Tone::Danger : Tone::Muted);
                    histogram->setStatistics(std::move(statistics));
                    values->setEnabled(true);
                    save->setEnabled(true);
                  });
}

}  // namespace fusescope::ui
