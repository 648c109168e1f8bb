#include "ui/dialogs/tensor_dialog.h"

#include <QDialog>
#include <QHeaderView>
#include <QSpinBox>
#include <QStackedWidget>
#include <QTableView>

#include "model/numeric.h"
#include "model/units.h"
#include "profiler/tensor_output.h"
#include "ui/dialogs/file_dialogs.h"
#include "ui/dialogs/image_page.h"
#include "ui/document/exporter.h"
#include "ui/widgets/controls.h"
#include "ui/widgets/histogram_view.h"
#include "ui/widgets/label.h"
#include "ui/widgets/strings.h"
#include "ui/widgets/values_model.h"

namespace fusescope::ui {
namespace {

QWidget* makeValuesPage(const Tensor& tensor) {
  auto* page = new QWidget;
  auto* model = new ValuesModel(tensor, page);
  auto* grid = new QTableView;
  grid->setAccessibleName("Values");
  grid->setModel(model);
  const int letters = tensor.type() == ElementType::String ? 20 : isFloat(tensor.type()) ? 11 : 7;
  grid->horizontalHeader()->setDefaultSectionSize(grid->fontMetrics().horizontalAdvance('0') * letters + 28);
  grid->verticalHeader()->setDefaultSectionSize(grid->fontMetrics().height() + 10);
  QVBoxLayout* column = makeColumn(page);
  column->addWidget(grid, 1);
  if (model->pageCount() == 1) return page;

  auto* number = new QSpinBox;
  number->setAccessibleName("Page");
  number->setRange(1, model->pageCount());
  number->setMinimumWidth(70);
  QObject::connect(number, &QSpinBox::valueChanged, model, [model](int chosen) { model->setPage(chosen - 1); });
  QFrame* footer = makeFrame("footer");
  QHBoxLayout* row = makeRow(footer, {16, 7, 16, 7}, 8);
  row->addStretch();
  row->addWidget(new Label("Page", Tone::Muted));
  row->addWidget(number);
  row->addWidget(new Label("of " + shown(formatInteger(model->pageCount())), Tone::Muted));
  column->addWidget(footer);
  return page;
}

/// The ways to look at one plain tensor, under tabs.
class TensorPages : public QFrame {
 public:
  /// It starts on the tab called `preferred`, if it has one.
  TensorPages(const Tensor& tensor, const std::string& format, const QString& preferred)
      : m_tabs(makeTabs("Ways to look")), m_pages(new QStackedWidget) {
    setRole(this, "panel");
    QVBoxLayout* column = makeColumn(this);
    auto* summary = new Label({}, Tone::Muted, Lettering::Small);
    summary->setObjectName("summary");
    summary->setAlignment(Qt::AlignRight | Qt::AlignVCenter);
    QFrame* header = makeFrame("header");
    QHBoxLayout* row = makeRow(header, {9, 0, 16, 0}, 16);
    row->addWidget(m_tabs);
    row->addWidget(summary, 1);
    column->addWidget(header);
    column->addWidget(m_pages, 1);
    connect(m_tabs, &QTabBar::currentChanged, m_pages, &QStackedWidget::setCurrentIndex);

    const bool hasElements = !tensor.container() && tensor.size() > 0;
    if (hasElements && (isNumeric(tensor.type()) || tensor.type() == ElementType::String)) {
      addPage("Values", makeValuesPage(tensor));
    } else {
      auto* placeholder =
          new Label(hasElements ? "Elements of this type cannot be shown." : "It is empty.", Tone::Muted);
      placeholder->setAlignment(Qt::AlignCenter);
      addPage("Values", placeholder);
    }
    if (hasElements && isNumeric(tensor.type()) && tensor.size() > 1) addHistogram(tensor, summary);
    if (const std::optional<TensorImage> image = TensorImage::of(tensor, format))
      addPage("Image", new ImagePage(tensor, *image));
    for (int tab = 0; tab < m_tabs->count(); ++tab) {
      if (m_tabs->tabText(tab) == preferred) m_tabs->setCurrentIndex(tab);
    }
  }

  [[nodiscard]] QString currentTab() const { return m_tabs->tabText(m_tabs->currentIndex()); }

 private:
  void addPage(const QString& title, QWidget* page) {
    m_pages->addWidget(page);
    m_tabs->addTab(title);
  }

  void addHistogram(const Tensor& tensor, Label* summary) {
    auto* histogram = new HistogramView;
    histogram->setContentsMargins(28, 28, 28, 18);
    addPage("Histogram", histogram);
    connect(&m_counting, &JobSlot::failed, summary,
            [summary](const Error& error) { summary->setText(sentence(error.what())); });
    m_counting.start(
        [tensor](const Monitor& monitor) { return statisticsOf(tensor, 96, monitor.stop); },
        [summary, histogram](WeightStatistics statistics) {
          summary->setText(shown(formatted("{} to {} · ", formatNumber(statistics.min), formatNumber(statistics.max))) +
                           describeStatistics(statistics, " · "));
          summary->setTone(statistics.nans + statistics.infinities > 0 ? Tone::Danger : Tone::Muted);
          histogram->setStatistics(std::move(statistics));
        });
  }

  QTabBar* m_tabs;
  QStackedWidget* m_pages;
  JobSlot m_counting;
};

class TensorDialog : public QDialog {
 public:
  TensorDialog(QWidget* parent, Exporter& exporter, const std::vector<NamedTensor>& tensors, QString source,
               std::string format)
      : QDialog(parent),
        m_source(std::move(source)),
        m_format(std::move(format)),
        m_title(new Label({}, Tone::Normal, Lettering::Title)),
        m_facts(new Label({}, Tone::Muted)) {
    setAttribute(Qt::WA_DeleteOnClose);
    setObjectName("Tensor");
    for (const NamedTensor& named : tensors) {
      const std::vector<NamedTensor> plain = plainTensorsOf(named);
      m_tensors.append_range(plain.empty() ? std::vector{named} : plain);
    }
    QComboBox* choice = makeChoiceBox("Which tensor");
    for (const NamedTensor& named : m_tensors) choice->addItem(shown(named.name).simplified().right(70));
    choice->setFixedWidth(260);
    connect(choice, &QComboBox::currentIndexChanged, this, &TensorDialog::present);

    m_title->setElideMode(Qt::ElideMiddle);
    QVBoxLayout* words = makeColumn(nullptr);
    words->addWidget(m_title);
    words->addWidget(m_facts);
    QFrame* header = makeFrame("panel");
    QHBoxLayout* row = makeRow(header, {16, 12, 16, 4}, 8);
    row->addLayout(words, 1);
    row->addWidget(choice);
    choice->setVisible(m_tensors.size() > 1);
    QPushButton* saveButton =
        makeButton(" Save…", "", [this, choice, &exporter] { save(m_tensors[choice->currentIndex()], exporter); });
    saveButton->setAccessibleName("Save the tensor");
    saveButton->setIcon(iconOf("save"));
    row->addWidget(saveButton);
    makeColumn(this)->addWidget(header);
    present(0);
    resize(980, 660);
  }

 private:
  void present(int place) {
    const auto& [name, tensor] = m_tensors[place];
    setWindowTitle(shown(name).simplified());
    m_title->setText(shown(name));
    QStringList facts{shown(tensor.describe())};
    if (!tensor.container() && tensor.byteSize() > 0) facts << shownBytes(tensor.byteSize());
    if (!m_source.isEmpty()) facts << m_source;
    m_facts->setText(facts.join(" · "));

    // A weight of four axes is a stack of tiny filters, and an activation most likely an image.
    const bool isImage = tensor.extents().size() == 4 && !m_source.isEmpty();
    const QString tab = m_pages ? m_pages->currentTab() : isImage ? "Image" : "Values";
    delete std::exchange(m_pages, new TensorPages(tensor, m_format, tab));
    static_cast<QVBoxLayout*>(layout())->addWidget(m_pages, 1);
  }

  void save(const NamedTensor& named, Exporter& exporter) {
    QStringList filters{"NumPy array (*.npy)", "ONNX tensor (*.pb)", "Raw data (*.bin)"};
    if (named.tensor.container()) filters = {filters[1]};
    if (TensorImage::of(named.tensor, m_format))
      filters.insert(m_pages->currentTab() == "Image" ? 0 : 3, "PNG image (*.png)");
    askWhereToSave(this, "Save Tensor", fileNameFrom(shown(named.name)), filters,
                   [named, &exporter, format = m_format](const std::filesystem::path& file) {
                     exporter.exportTensor(named, file, format);
                   });
  }

  std::vector<NamedTensor> m_tensors;
  QString m_source;
  std::string m_format;
  Label* m_title;
  Label* m_facts;
  TensorPages* m_pages = nullptr;
};

}  // namespace

void openTensorDialog(QWidget* parent, Exporter& exporter, const std::vector<NamedTensor>& tensors,
                      const QString& source, const std::string& format) {
  if (!tensors.empty()) (new TensorDialog(parent, exporter, tensors, source, format))->show();
}

}  // namespace fusescope::ui
