#include "ui/window/progress_view.h"

#include <QProgressBar>

#include "ui/document/activities.h"
#include "ui/widgets/controls.h"
#include "ui/widgets/label.h"
#include "ui/widgets/strings.h"

namespace fusescope::ui {

ProgressView::ProgressView(Activities& activities) {
  auto* stage = new Label({}, Tone::Muted);
  auto* bar = new QProgressBar;
  bar->setAccessibleName("Progress");
  bar->setTextVisible(false);
  bar->setFixedWidth(120);
  QPushButton* cancel = makeButton("Cancel", "small", [&activities] { activities.cancel(); });
  cancel->setToolTip(withShortcut("Cancel", QKeySequence("Ctrl+.")));
  QHBoxLayout* row = makeRow(this, {}, 10);
  row->addWidget(stage);
  row->addWidget(bar);
  row->addWidget(cancel);
  hide();

  connect(&activities, &Activities::changed, this, [=, this, &activities] {
    const std::optional<Progress> progress = activities.current();
    setVisible(progress.has_value());
    if (!progress) return;
    stage->setText(shown(progress->stage) + "…");
    bar->setRange(0, static_cast<int>(progress->total));
    bar->setValue(static_cast<int>(progress->done));
  });
}

}  // namespace fusescope::ui
