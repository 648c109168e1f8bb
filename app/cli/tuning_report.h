#pragma once

#include "app/cli/loading.h"
#include "profiler/tuning/tuning.h"

namespace fusescope::cli {

/// Tunes until the time is up or Ctrl-C is pressed, printing each gain as it comes, and then what was kept.
TuningResult tuneAndPrint(Worker& worker, const Loaded& loaded, double seconds, bool resumes);

/// If the Recipe asks for tuning before a run, does that, and puts the choices into it.
void tuneFirstIfAsked(Worker& worker, Loaded& loaded);

Json jsonOf(const TuningResult& result, const Model& original);

}  // namespace fusescope::cli
