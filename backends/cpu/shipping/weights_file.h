#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <string>

#include "model/system/files.h"

namespace fusescope::cpu {

/// All that a compiled library's kernels read besides their inputs, laid out as they read it. The library knows its
/// size and its checksum, and takes no other.
class WeightsFile {
 public:
  explicit WeightsFile(const std::filesystem::path& file);

  /// Returns where the bytes are, at a multiple of a cache line. Equal ones are kept once.
  std::int64_t add(std::span<const std::byte> bytes);
  void commit() { m_file.commit(); }

  [[nodiscard]] std::int64_t size() const { return m_size; }
  [[nodiscard]] std::uint64_t checksum() const { return m_checksum; }

 private:
  void append(std::string_view words);

  AtomicFile m_file;
  std::map<std::string, std::int64_t> m_offsets;  ///< by hash
  std::int64_t m_size = 0;
  std::uint64_t m_checksum = 0;
};

}  // namespace fusescope::cpu
