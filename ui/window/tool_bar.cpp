#include "ui/window/tool_bar.h"

#include <QCheckBox>
#include <QComboBox>
#include <QListView>

#include "ui/document/workbench.h"
#include "ui/widgets/controls.h"
#include "ui/widgets/label.h"
#include "ui/window/device_box.h"
#include "ui/window/menus.h"
#include "ui/window/run_settings.h"

namespace fusescope::ui {
namespace {

QWidget* makeLiveBox(QAction* live) {
  auto* box = new QCheckBox("Live");
  box->setToolTip(withShortcut("Once profiled, measure again after each change", live->shortcut()));
  box->setChecked(live->isChecked());
  QObject::connect(box, &QCheckBox::toggled, live, &QAction::setChecked);
  QObject::connect(live, &QAction::toggled, box, &QCheckBox::setChecked);
  return box;
}

QWidget* makeColourBox(Colouring& colouring, Menus& menus) {
  QComboBox* box = makeChoiceBox("Colour by");
  box->addItems(Colouring::titles());
  QObject::connect(box, &QComboBox::activated, &menus, [&menus](int choice) { menus.colourBy(choice); });
  QObject::connect(&colouring, &Colouring::changed, box,
                   [box, &colouring] { box->setCurrentIndex(static_cast<int>(colouring.by())); });
  return box;
}

}  // namespace

ToolBar::ToolBar(Workbench& workbench, Menus& menus) {
  setRole(this, "bar");
  const Menus::Buttons& buttons = menus.buttons();
  QPushButton* profile = makeButton(buttons.profile, "Profile", "primary");
  profile->setIcon(iconOf("play", Tone::OnAccent));
  QPushButton* exports = makeButton(" Export", "menu", {});
  exports->setAccessibleName("Export");
  exports->setIcon(iconOf("export"));
  exports->setMenu(buttons.exports);

  QHBoxLayout* row = makeRow(this, {14, 5, 14, 9}, 6);
  row->addWidget(makeButton(buttons.open, "Open"));
  row->addWidget(makeToolButton(buttons.undo));
  row->addWidget(makeToolButton(buttons.redo));
  row->addSpacing(2);
  row->addWidget(makeRule(20));
  row->addSpacing(4);
  row->addWidget(profile);
  row->addSpacing(6);
  row->addWidget(makeLiveBox(buttons.live));
  row->addSpacing(4);
  row->addWidget(makeDeviceBox(workbench.document));
  row->addWidget(new RunSettings(workbench.document, buttons.shapes));
  row->addWidget(makeToolButton(buttons.options));
  row->addStretch();
  row->addWidget(new Label("Colour by", Tone::Muted));
  row->addWidget(makeColourBox(workbench.colouring, menus));
  row->addSpacing(4);
  row->addWidget(exports);
  row->addWidget(makeToolButton(buttons.palette));
}

}  // namespace fusescope::ui
