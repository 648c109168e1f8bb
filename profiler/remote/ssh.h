#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "model/system/process.h"

namespace fusescope::remote {

/// The status with which ssh says that it failed itself, and not the command.
constexpr int statusOfSsh = 255;

/// Runs a script for `sh` on that machine, through the user's own ssh, which asks no questions and forwards no port.
std::unique_ptr<Process> startScript(const std::string& address, const std::string& script);

/// The last lines that ssh or the script wrote to standard error, on one.
std::string lastErrorsOf(const Process& ssh);

}  // namespace fusescope::remote
