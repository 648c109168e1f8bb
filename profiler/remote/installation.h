#pragma once

#include <string>

#include "profiler/job.h"

// Where the worker is on another machine, and how it gets there.

namespace fusescope::remote {

/// Starts the line on which workerScript() names the system, ahead of the worker's greeting.
constexpr std::string_view systemMarker = "fusescope-system ";
/// The status of workerScript() if there is no worker, or it lacks a library.
constexpr int statusOfNoWorker = 127;

/// Runs the copy of this version if there is one, or else `fusescope-worker` from ~/.local/bin or the path.
std::string workerScript();

/// Puts this machine's worker and its libraries in the user's data folder there, in the place of any earlier copy.
/// Throws if that machine is out of reach, or lacks a worker and is of another kind.
void copyWorkerTo(const std::string& address, const Monitor& monitor = {});

}  // namespace fusescope::remote
