#include "ui/inspector/weight_card.h"

#include <QHelpEvent>
#include <QPainter>
#include <QToolTip>

#include "model/numeric.h"
#include "model/units.h"
#include "renderers/charts/histogram.h"
#include "ui/dialogs/file_dialogs.h"
#include "ui/dialogs/values_dialog.h"
#include "ui/document/exporter.h"
#include "ui/widgets/controls.h"
#include "ui/widgets/label.h"
#include "ui/widgets/strings.h"

namespace fusescope::ui {
namespace {

class HistogramView : public QWidget {
 public:
  HistogramView() {
    setFixedHeight(76);
    setAccessibleName("Histogram");
  }

  void setStatistics(WeightStatistics statistics) {
    setAccessibleDescription(shown(formatNumber(statistics.min) + " to " + formatNumber(statistics.max)));
    m_statistics = std::move(statistics);
    update();
  }

 protected:
  void paintEvent(QPaintEvent* /*event*/) override {
    QPainter painter(this);
    if (m_statistics) paintHistogram(painter, rect(), *m_statistics, currentTheme());
  }

  bool event(QEvent* event) override {
    if (event->type() != QEvent::ToolTip || !m_statistics) return QWidget::event(event);
    const auto* help = static_cast<QHelpEvent*>(event);
    QToolTip::showText(help->globalPos(), describeHistogramAt(help->pos(), rect(), *m_statistics), this);
    return true;
  }

 private:
  std::optional<WeightStatistics> m_statistics;
};

QString describeStatistics(const WeightStatistics& statistics) {
  const double zeros = static_cast<double>(statistics.zeros) / static_cast<double>(statistics.count);
  return shown(formatted("Mean {}, deviation {}\nZeros {} · NaNs {} · infinities {}", formatNumber(statistics.mean),
                         formatNumber(statistics.standardDeviation), statistics.zeros == 0 ? "0" : formatPercent(zeros),
                         formatInteger(statistics.nans), formatInteger(statistics.infinities)));
}

}  // namespace

QString elementText(const Tensor& tensor, std::int64_t index) {
  const std::byte* elements = tensor.bytes().data();
  if (isFloat(tensor.type())) return QString::number(realAt(tensor.type(), elements, index), 'g', 6);
  const std::int64_t integer = integerAt(tensor.type(), elements, index);
  return tensor.type() == ElementType::UInt64 ? QString::number(static_cast<quint64>(integer))
                                              : QString::number(integer);
}

WeightCard::WeightCard(const QString& name, const Tensor& tensor, Exporter& exporter) {
  setRole(this, "tile");
  auto* title = new Label(name, Tone::Normal, Lettering::Strong);
  title->setElideMode(Qt::ElideLeft);
  auto* histogram = new HistogramView;
  Label* summary = Label::wrapping("Reading…\n", Tone::Muted, Lettering::Small);
  summary->setObjectName("statistics");
  QPushButton* values =
      makeButton("Values…", "small", [this, name, tensor] { openValuesDialog(window(), name, tensor); });
  QPushButton* save = makeButton("Save as .npy…", "small", [this, name, tensor, &exporter] {
    askWhereToSave(window(), "Save Weights", fileNameFrom(name), {"NumPy array (*.npy)"},
                   [tensor, &exporter](const std::filesystem::path& file) { exporter.exportTensor(tensor, file); });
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
  });
  m_reading.start([tensor](const Monitor& monitor) { return statisticsOf(tensor, 48, monitor.stop); },
                  [=](WeightStatistics statistics) {
                    summary->setText(describeStatistics(statistics));
                    summary->setTone(statistics.nans + statistics.infinities > 0 ? Tone::Danger : Tone::Muted);
                    histogram->setStatistics(std::move(statistics));
                    values->setEnabled(true);
                    save->setEnabled(true);
                  });
}

}  // namespace fusescope::ui
