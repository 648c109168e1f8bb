#pragma once

#include <span>
#include <string>

#include "app/cli/command.h"
#include "profiler/accuracy/report_json.h"
#include "profiler/job.h"
#include "profiler/profile.h"
#include "profiler/runs/run_json.h"

// The parts that several commands' results have in common, as text and as JSON.

namespace fusescope::cli {

/// "11.2 ms ± 0.103 ms"
std::string describe(const Timing& timing);

/// "ids [1, 128], mask [1, 128]"
std::string describe(const std::map<std::string, Extents>& shapes);

/// "discrete GPU", or for a software device what that means for its times.
std::string describeKind(const DeviceInfo& device);

/// "6.13 MiB", or "not known"
std::string describeActivations(const Plan& plan);

/// " on llvmpipe (software device)" for Profile::device(), or nothing if that is empty.
std::string onDevice(const std::string& device);

Json jsonOfClusters(const Profile& profile, const Model& original);
/// The shapes, threads, memory and clusters of a run.
Json jsonOf(const Job& job, const Profile& profile, const Model& original);
/// The `limit` slowest, and one row for the rest.
void printClusters(const Plan& plan, const Profile& profile, std::size_t limit);
/// Likewise, and then why any clusters ran on the CPU in place of the device. Nothing for a run on the CPU.
void printTransfers(const Profile& profile, std::size_t limit);

Json jsonOf(std::span<const Decision> decisions, const Model& original);
/// At the level `debug`.
void logDecisions(std::span<const Decision> decisions, const Model& original);

}  // namespace fusescope::cli
