#pragma once

#include "profiler/memory/figures.h"

class QWidget;

namespace fusescope::ui {

/// The breakdown of a map, in a column for the host and one for a device. What is stale is grey.
QWidget* makeMemoryFigures(const MemoryMap& map, bool isStale, const MemoryTaken& taken, bool isTakenStale);

}  // namespace fusescope::ui
