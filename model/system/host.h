#pragma once

#include <cstdint>
#include <string>

// What the system says of this machine.

namespace fusescope {

struct HostFacts {
  std::string name;
  std::string installation;  ///< the system's own id, if it has one
  std::string system;        ///< "Linux"
  std::string release;
  std::string architecture;  ///< "x86_64"
  std::string processor;
  int cores = 0;
  std::int64_t memoryBytes = 0;
};
HostFacts hostFacts();

/// Those that this process may use.
int usableCores();
/// Of one core's data cache at level 1 or 2; 0 if the system does not say.
std::int64_t dataCacheBytes(int level);
/// Whether an ARM processor has the instructions for dot products of bytes.
bool hasArmDotProducts();

/// Of this thread's own work, so that a busy machine makes nothing seem slow.
std::int64_t nanosecondsWorked();

}  // namespace fusescope
