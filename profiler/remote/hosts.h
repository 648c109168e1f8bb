#pragma once

#include <stop_token>
#include <string>

#include "optimizer/recipe.h"
#include "optimizer/target.h"
#include "profiler/runs/machine.h"

namespace fusescope {

/// A machine that runs models.
struct Host {
  Machine machine;
  Target target;  ///< with all its cores

  static Host here();
};

/// This machine, or the remote one, which is asked only the first time. Throws if that has no worker or is out of
/// reach.
Host hostOf(const Running& running, const std::stop_token& stop = {});

/// What the Recipe is planned for: its host, with its threads.
Target targetOf(const Recipe& recipe, const std::stop_token& stop = {});

/// Asks a remote machine, even if it was asked before. Throws remote::WorkerWanted if all that it lacks is a worker.
Host surveyRemote(const std::string& address, const std::stop_token& stop = {});

}  // namespace fusescope
