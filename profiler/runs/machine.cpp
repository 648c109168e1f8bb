#include "profiler/runs/machine.h"

#include <sys/utsname.h>
#include <unistd.h>

#include <fstream>

#include "model/files.h"
#include "model/text.h"
#include "optimizer/option_values.h"

namespace fusescope {
namespace {

/// The first line that starts so, after its colon if it has one. Empty if there is none.
std::string systemFact(const char* file, std::string_view start) {
  std::ifstream lines(file);
  for (std::string line; std::getline(lines, line);) {
    if (line.starts_with(start)) return std::string(spelling::trimmed(line.substr(line.find(':') + 1)));
  }
  return {};
}

Machine surveyHost() {
  utsname system{};
  uname(&system);
  Machine machine{.name = system.nodename,
                  .processor = systemFact("/proc/cpuinfo", "model name"),
                  .system = formatted("{} {} {}", system.sysname, system.release, system.machine),
                  .program = "Fusescope " FUSESCOPE_VERSION,
                  .cores = static_cast<int>(sysconf(_SC_NPROCESSORS_ONLN)),
                  .memoryBytes = sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE)};
  if (machine.processor.empty()) machine.processor = system.machine;
  // Containers made from one image share a machine-id, so it does not do alone.
  machine.id =
      contentHash(formatted("fusescope {} {} {}", systemFact("/etc/machine-id", ""), machine.name, machine.processor))
          .substr(0, 16);
  return machine;
}

}  // namespace

const Machine& Machine::host() {
  static const Machine machine = surveyHost();
  return machine;
}

std::string Machine::label() const {
  return name.empty() ? "an unknown machine" : formatted("{} ({})", name, processor);
}

}  // namespace fusescope
