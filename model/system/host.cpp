#include "model/system/host.h"

#include <sched.h>
#include <sys/auxv.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <algorithm>
#include <ctime>
#include <fstream>

namespace fusescope {
namespace {

/// The first line that starts so, after its colon if it has one. Empty if there is none.
std::string systemFact(const char* file, std::string_view start) {
  std::ifstream lines(file);
  for (std::string line; std::getline(lines, line);) {
    if (!line.starts_with(start)) continue;
    line.erase(line.find_last_not_of(" \t") + 1);
    return line.erase(0, line.find_first_not_of(" \t", line.find(':') + 1));
  }
  return {};
}

}  // namespace

HostFacts hostFacts() {
  utsname names{};
  uname(&names);
  const std::string processor = systemFact("/proc/cpuinfo", "model name");
  return {.name = names.nodename,
          .installation = systemFact("/etc/machine-id", ""),
          .system = names.sysname,
          .release = names.release,
          .architecture = names.machine,
          .processor = processor.empty() ? names.machine : processor,
          .cores = static_cast<int>(sysconf(_SC_NPROCESSORS_ONLN)),
          .memoryBytes = sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE)};
}

int usableCores() {
  cpu_set_t cores;
  return sched_getaffinity(0, sizeof cores, &cores) == 0 ? std::max(1, CPU_COUNT(&cores)) : 1;
}

std::int64_t dataCacheBytes(int level) {
  return std::max<std::int64_t>(sysconf(level == 1 ? _SC_LEVEL1_DCACHE_SIZE : _SC_LEVEL2_CACHE_SIZE), 0);
}

bool hasArmDotProducts() {
#ifdef __aarch64__
  return (getauxval(AT_HWCAP) & HWCAP_ASIMDDP) != 0;
#else
  return false;
#endif
}

std::int64_t nanosecondsWorked() {
  timespec now{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
  return (now.tv_sec * 1'000'000'000) + now.tv_nsec;
}

}  // namespace fusescope
