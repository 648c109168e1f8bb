#pragma once

#include <cstdint>
#include <string>

namespace fusescope {

/// Where something was measured. All is empty for a file that does not say.
struct Machine {
  std::string id;  ///< a hash that tells apart machines of the same name and make
  std::string name;
  std::string processor;
  std::string system;   ///< "Linux 6.1.0 x86_64"
  std::string program;  ///< "Fusescope 0.1.0"
  int cores = 0;
  std::int64_t memoryBytes = 0;
  std::string measuredFrom;  ///< if it was a remote device, the id of the machine that used it

  static const Machine& host();

  [[nodiscard]] bool isRemote() const { return !measuredFrom.empty(); }
  /// Neither this machine nor a remote device of it.
  [[nodiscard]] bool isForeign() const { return (isRemote() ? measuredFrom : id) != host().id; }
  /// "build-7 (AMD EPYC 7763)", or "an unknown machine"
  [[nodiscard]] std::string label() const;

  bool operator==(const Machine&) const = default;
};

}  // namespace fusescope
