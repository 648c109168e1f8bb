#include "ui/inspector/code_panel.h"

#include <QApplication>
#include <QClipboard>
#include <QDialog>
#include <QStackedLayout>

#include "model/units.h"
#include "optimizer/onnxruntime/traced_plan.h"
#include "ui/document/workbench.h"
#include "ui/widgets/code_view.h"
#include "ui/widgets/controls.h"
#include "ui/widgets/label.h"
#include "ui/widgets/strings.h"

namespace fusescope::ui {

CodePanel::CodePanel(Workbench& workbench)
    : m_workbench(&workbench),
      m_pages(new QStackedLayout(this)),
      m_message(Label::wrapping({}, Tone::Muted)),
      m_title(new Label({}, Tone::Normal, Lettering::Strong)),
      m_dispatch(Label::wrapping({}, Tone::Muted, Lettering::Small)),
      m_languages(makeTabs("Language", {}, "segments")),
      m_code(new CodeView) {
  setWindowTitle("Code");
  setObjectName("Code panel");
  auto* empty = new QWidget;
  QVBoxLayout* middle = makeColumn(empty, {16, 14, 16, 14});
  middle->addWidget(m_message);
  middle->addStretch();

  QHBoxLayout* choices = makeRow(nullptr, {0, 6, 0, 0}, 6);
  choices->addWidget(m_languages);
  choices->addStretch();
  choices->addWidget(
      makeButton("Copy", "small", [this] { QApplication::clipboard()->setText(m_code->toPlainText()); }));
  choices->addWidget(makeButton("Enlarge…", "small", [this] { enlarge(); }));
  QFrame* header = makeFrame("header");
  QVBoxLayout* lines = makeColumn(header, {14, 12, 12, 8}, 2);
  lines->addWidget(m_title);
  lines->addWidget(m_dispatch);
  lines->addLayout(choices);
  auto* full = new QWidget;
  QVBoxLayout* column = makeColumn(full);
  column->addWidget(header);
  column->addWidget(m_code, 1);
  m_pages->addWidget(empty);
  m_pages->addWidget(full);

  connect(m_languages, &QTabBar::currentChanged, this, [this](int tab) {
    m_language = m_languages->tabText(tab);
    showLanguage();
  });
  connect(&workbench.document, &Document::selectionChanged, this, &CodePanel::refresh);
  connect(&workbench.planner, &Planner::planChanged, this, &CodePanel::refresh, Qt::QueuedConnection);
  connect(&workbench.lister, &Lister::changed, this, &CodePanel::refresh);
  connect(&workbench.document.activities(), &Activities::cancelled, this, [this] {
    if (m_listings.empty()) say("Select a cluster to see its code.");
  });
}

void CodePanel::showEvent(QShowEvent* /*event*/) { refresh(); }

QString CodePanel::whyNoCode(const std::vector<int>& clusters) const {
  const Planner& planner = m_workbench->planner;
  if (!planner.plan() || !planner.isCurrent()) return planner.placeholder();
  if (ort::runsWhole(*planner.plan())) return "ONNX Runtime does not show its code. Choose the CPU or Vulkan.";
  if (planner.plan()->isProvisional) return "This model's clusters depend on its data. Press Profile to settle them.";
  if (clusters.empty()) return "Select a cluster or a node to see its GLSL, or its LLVM IR and assembly.";
  if (clusters.size() == 1) return {};
  return shown(
      formatted("The selection runs in {}. Select one to see its code.", counted(std::ssize(clusters), "cluster")));
}

void CodePanel::refresh() {
  if (!isVisible()) return;
  const std::vector<int> clusters = m_workbench->planner.clustersOf(m_workbench->document.selection());
  if (const QString why = whyNoCode(clusters); !why.isEmpty()) {
    say(why);
    return;
  }
  const Cluster& cluster = m_workbench->planner.plan()->clusters[clusters[0]];
  const Lister::Code* code = m_workbench->lister.codeOf(clusters[0]);
  if (!code) {
    say("Compiling…");
  } else if (!code->failure.empty()) {
    say("There is no code to show: " + shown(code->failure) + '.');
  } else if (code->listings.empty()) {
    say(shown(formatted("{} has no generated code ({}).", cluster.summary, cluster.implementation)));
  } else {
    m_title->setText(shown(cluster.summary));
    offer(code->listings);
  }
}

void CodePanel::enlarge() {
  const QString language = m_languages->tabText(m_languages->currentIndex());
  auto* dialog = new QDialog(window());
  dialog->setAttribute(Qt::WA_DeleteOnClose);
  dialog->setWindowTitle(language + " of " + m_title->text());
  auto* code = new CodeView;
  code->setCode(language, m_code->toPlainText());
  makeColumn(dialog)->addWidget(code);
  dialog->resize(window()->size() * 0.75);
  dialog->show();
}

void CodePanel::say(const QString& text) {
  m_listings.clear();
  m_message->setText(text);
  m_pages->setCurrentIndex(0);
}

void CodePanel::offer(const std::vector<Listing>& listings) {
  m_listings = listings;
  QStringList languages;
  for (const Listing& listing : listings) languages << shown(listing.language);
  languages.removeDuplicates();
  const QSignalBlocker quiet(m_languages);
  while (m_languages->count() > 0) m_languages->removeTab(0);
  for (const QString& language : languages) m_languages->addTab(language);
  m_languages->setCurrentIndex(std::max(static_cast<int>(languages.indexOf(m_language)), 0));
  showLanguage();
  m_pages->setCurrentIndex(1);
}

void CodePanel::showLanguage() {
  const QString language = m_languages->tabText(m_languages->currentIndex());
  std::vector<Listing> kernels = m_listings;
  std::erase_if(kernels, [&](const Listing& listing) { return shown(listing.language) != language; });
  QStringList texts;
  for (const Listing& kernel : kernels) {
    const QString heading =
        shown(formatted(" Kernel {} of {}: {}\n", texts.size() + 1, kernels.size(), kernel.dispatch));
    texts << (kernels.size() > 1 ? CodeView::commentMarkOf(language) + heading : "") +
                 QString::fromStdString(kernel.text);
  }
  m_dispatch->setText(shown(joined(kernels | std::views::take(4), ", then ", std::mem_fn(&Listing::dispatch))) +
                      (kernels.size() > 4 ? ", …" : ""));
  m_code->setCode(language, texts.join('\n'));
}

}  // namespace fusescope::ui
