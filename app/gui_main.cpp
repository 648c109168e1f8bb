// fusescope-gui [MODEL]: the window. It is a program of its own so that commands start without Qt Widgets.
#include <QApplication>

#include "ui/document/workbench.h"
#include "ui/window/main_window.h"

int main(int argc, char** argv) {
  const QApplication application(argc, argv);
  QApplication::setApplicationVersion(FUSESCOPE_VERSION);
  fusescope::ui::prepareApplication();
  fusescope::ui::MainWindow window;
  if (argc > 1) window.workbench().document.open(std::filesystem::path(argv[1]));
  window.show();
  return QApplication::exec();
}
