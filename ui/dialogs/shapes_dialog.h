#pragma once

class QWidget;

namespace fusescope::ui {

struct Workbench;

/// The sizes of open dimensions, the samples, and the shape profiles with their chart. It stays open beside the
/// window, and each change in it is made at once, as a step of undo.
void openShapesDialog(QWidget* parent, Workbench& workbench);

}  // namespace fusescope::ui
