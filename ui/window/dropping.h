#pragma once

#include <QDropEvent>

namespace fusescope::ui {

struct Workbench;

/// The first; empty unless it is a local file.
QString droppedFile(const QDropEvent& event);
/// Takes the files as samples, a profile, a Recipe, figures to colour by or a model, by what they look like.
void openDropped(Workbench& workbench, const QDropEvent& event);

}  // namespace fusescope::ui
