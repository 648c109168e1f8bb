#include "ui/views/welcome_page.h"

#include <QFileInfo>

#include "resources/samples/samples.h"
#include "ui/document/autosaves.h"
#include "ui/document/document.h"
#include "ui/document/recent_files.h"
#include "ui/widgets/banner.h"
#include "ui/widgets/controls.h"
#include "ui/widgets/label.h"
#include "ui/widgets/strings.h"
#include "ui/window/progress_view.h"

namespace fusescope::ui {
namespace {

constexpr int welcomeWidth = 620;
constexpr int welcomeRecentFiles = 5;
constexpr int welcomeUnsaved = 3;

QWidget* makeSampleCard(const samples::Sample& sample, Document& document) {
  QPushButton* card = makeButton({}, "card", [&sample, &document] { document.open(sample); });
  card->setAccessibleName(shown(sample.title));
  card->setCursor(Qt::PointingHandCursor);
  QVBoxLayout* words = makeColumn(nullptr, {}, 1);
  words->addStretch();
  words->addWidget(new Label(shown(sample.title), Tone::Normal, Lettering::Strong));
  words->addWidget(Label::wrapping(shown(sample.description), Tone::Muted, Lettering::Small));
  words->addStretch();
  QHBoxLayout* row = makeRow(card, {18, 8, 14, 8}, 14);
  row->addWidget(makeEmblem(iconOf(shown(sample.name), Tone::Accent), 30));
  row->addLayout(words, 1);
  return card;
}

QWidget* makeFileRow(Document& document, const QString& file, const QString& name, const QString& detail) {
  QPushButton* button = makeButton({}, "row", [file, &document] { document.open(toPath(file)); });
  button->setAccessibleName(file);
  button->setCursor(Qt::PointingHandCursor);
  auto* remark = new Label(detail, Tone::Muted, Lettering::Small);
  remark->setElideMode(Qt::ElideLeft);
  QHBoxLayout* row = makeRow(button, {2, 0, 8, 0}, 8);
  row->addWidget(makeEmblem(iconOf("file"), 16));
  row->addWidget(new Label(name));
  row->addWidget(remark, 1);
  return button;
}

QWidget* makeRecentList(Document& document) {
  auto* list = new QWidget;
  QVBoxLayout* column = makeColumn(list, {}, 2);
  const std::vector<Autosave::Entry> unsaved = Autosave::list();
  if (!unsaved.empty()) column->addWidget(new Label("Unsaved work", Tone::Muted, Lettering::Caption));
  for (const Autosave::Entry& entry : unsaved | std::views::take(welcomeUnsaved)) {
    column->addWidget(makeFileRow(document, fromPath(entry.file), entry.modelName,
                                  entry.time.toString("d MMM HH:mm") +
                                      (entry.wasKilled ? ", recovered after Fusescope did not close properly" : "")));
  }
  if (!unsaved.empty()) column->addSpacing(14);
  const QStringList files = RecentFiles::list().mid(0, welcomeRecentFiles);
  if (!files.isEmpty()) column->addWidget(new Label("Recent", Tone::Muted, Lettering::Caption));
  for (const QString& file : files)
    column->addWidget(makeFileRow(document, file, QFileInfo(file).fileName(), QFileInfo(file).absolutePath()));
  return list;
}

QLayout* makeMasthead() {
  QVBoxLayout* words = makeColumn(nullptr);
  words->addWidget(new Label("Fusescope", Tone::Normal, Lettering::Display));
  words->addWidget(
      new Label("See where an ONNX model spends its time and memory, and make it spend less.", Tone::Muted));
  QHBoxLayout* row = makeRow(nullptr, {}, 16);
  row->addWidget(makeEmblem(iconOf("fusescope"), 64));
  row->addLayout(words, 1);
  return row;
}

}  // namespace

WelcomePage::WelcomePage(Document& document, QAction* open)
    : m_document(&document), m_column(makeColumn(nullptr)), m_recent(new QWidget) {
  QPushButton* opener = makeButton(open, "Open a model…", "primary");
  opener->setIcon(iconOf("open", Tone::OnAccent));
  QHBoxLayout* opening = makeRow(nullptr, {}, 12);
  opening->addWidget(opener);
  opening->addWidget(new Label("or drop an .onnx file on this window", Tone::Muted));
  opening->addStretch();
  opening->addWidget(new ProgressView(document.activities()));
  QVBoxLayout* cards = makeColumn(nullptr, {}, 8);
  for (const samples::Sample& sample : samples::all) cards->addWidget(makeSampleCard(sample, document));

  auto* content = new QWidget;
  content->setFixedWidth(welcomeWidth);
  content->setLayout(m_column);
  m_column->addLayout(makeMasthead());
  m_column->addSpacing(32);
  m_column->addLayout(opening);
  m_column->addSpacing(36);
  m_column->addWidget(new Label("Or try a sample", Tone::Muted, Lettering::Caption));
  m_column->addSpacing(8);
  m_column->addLayout(cards);
  m_column->addSpacing(32);
  m_column->addWidget(m_recent);

  auto* banner = new Banner;
  connect(&document, &Document::noticed, banner, &Banner::present);
  QVBoxLayout* page = makeColumn(this);
  page->addWidget(banner);
  page->addStretch(2);
  page->addWidget(content, 0, Qt::AlignHCenter);
  page->addStretch(3);
}

void WelcomePage::showEvent(QShowEvent* /*event*/) { replacePart(*m_column, m_recent, makeRecentList(*m_document)); }

}  // namespace fusescope::ui
