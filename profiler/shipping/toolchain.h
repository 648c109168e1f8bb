#pragma once

#include <filesystem>
#include <stop_token>
#include <string>
#include <string_view>
#include <vector>

namespace fusescope {

/// The system's C compiler and archiver for an architecture: $FUSESCOPE_CC, or else `cc`, or for another architecture
/// than ours `ARCHITECTURE-linux-gnu-gcc`.
class Toolchain {
 public:
  /// Throws, naming the program and a package that has it, if one is missing or is for another architecture.
  explicit Toolchain(std::string_view architecture, std::stop_token stop = {});

  /// Makes the two libraries and the example of what cpu::writeLibraryParts() has written.
  void link(const std::filesystem::path& folder, const std::string& name) const;

 private:
  void run(const std::vector<std::string>& words) const;

  std::stop_token m_stop;
  std::string m_compiler;
  std::string m_archiver;
};

}  // namespace fusescope
