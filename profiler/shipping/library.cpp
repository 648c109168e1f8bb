#include "profiler/shipping/library.h"

#include <cctype>

#include "model/system/temporary_folder.h"
#include "model/units.h"
#include "optimizer/shipping.h"
#include "profiler/shipping/example_run.h"
#include "profiler/shipping/library_jobs.h"
#include "profiler/shipping/toolchain.h"
#include "profiler/worker_connection.h"

namespace fusescope {
namespace {

namespace fs = std::filesystem;

std::string identifierFrom(std::string_view text) {
  constexpr std::size_t longest = 64;
  std::string name;
  for (const unsigned char letter : text.substr(0, longest))
    name += letter < 0x80 && std::isalnum(letter) ? static_cast<char>(std::tolower(letter)) : '_';
  return name.empty() || !std::isalpha(name[0]) ? "model_" + name : name;
}

/// Each file appears whole. The library refuses any weights but its own, so a mix of old and new computes nothing.
void moveLibrary(const fs::path& from, const fs::path& to) {
  std::error_code error;
  if (!fs::exists(to, error) || !fs::is_directory(from)) {
    fs::rename(from, to, error);
    if (error) throw badInput("cannot write '{}': {}", to.string(), error.message());
    return;
  }
  for (const fs::path& entry : std::vector<fs::path>(fs::directory_iterator(from), {}))
    moveLibrary(entry, to / entry.filename());
}

}  // namespace

std::string BuiltLibrary::describe(const std::string& folder) const {
  return formatted("Wrote the library '{}' to {}: for {} and {}, with {} of weights", name, folder, processor,
                   counted(profiles[0].plan->target.threads, "thread"), formatBytes(static_cast<double>(weightBytes)));
}

std::string libraryNameFor(const fs::path& model) { return identifierFrom(model.stem().string()); }

void requireLibraryName(const std::string& name) {
  if (const std::string valid = identifierFrom(name); valid != name)
    throw badInput("a library's name is a small letter and then small letters, digits or _, as in '{}'", valid);
}

BuiltLibrary buildLibrary(Worker& worker, const LibraryRequest& request, const Monitor& monitor) {
  const auto report = [&](const char* stage) { monitor.report({stage}); };
  requireLibraryName(request.name);
  if (request.folder.empty()) throw badInput("the library needs a folder");
  const fs::path destination = (fs::absolute(request.folder) / "").lexically_normal().parent_path();
  if (fs::exists(destination) && !fs::is_directory(destination))
    throw badInput("'{}' is not a folder", request.folder.string());
  const CpuLevel* level = cpuLevelOf(request.recipe.shipping);
  BuiltLibrary built{request.name, std::string(level ? level->name : "this processor")};
  const Toolchain toolchain(level ? level->architecture : hostArchitecture(), monitor.stop);
  std::error_code ignored;  // the next line says what is wrong
  fs::create_directories(destination.parent_path(), ignored);
  const TemporaryFolder scratch(fs::exists(destination) ? destination : destination.parent_path());

  report("Planning");
  std::vector<Job> jobs;
  for (SweepPoint& point : libraryJobsOf(request, built.warnings, monitor.stop)) {
    built.profiles.emplace_back(point.label(), point.job.plan);
    jobs.push_back(std::move(point.job));
  }
  // In a worker of its own, so that the caller's keeps what it has compiled.
  protocol::Request parts{
      .action = protocol::Action::WriteLibrary, .libraryName = built.name, .libraryFolder = scratch / ""};
  for (const Job& job : jobs) parts.tasks.push_back(protocol::Task::of(job));
  WorkerConnection().call(parts, monitor);
  report("Linking");
  toolchain.link(scratch / "", built.name);
  built.weightBytes = static_cast<std::int64_t>(fs::file_size(scratch / "library" / (built.name + ".weights")));

  for (std::size_t number = 0; request.verifies && !level && number < jobs.size(); ++number) {
    report("Verifying");
    const ExampleRun run =
        checkExample(worker, scratch / "library" / "example", number, jobs[number], request.model, monitor.stop);
    built.profiles[number].error = run.error;
    built.profiles[number].milliseconds = run.milliseconds;
  }
  throwIfCancelled(monitor.stop);
  moveLibrary(scratch / "library", destination);
  return built;
}

}  // namespace fusescope
