#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <span>

namespace fusescope {

/// A file with no name, for what does not fit in memory. It is gone when it is closed, or when the process is killed.
/// It lies in the cache folder, as the system's temporary one is often memory itself. Threads may share it.
class SpillFile {
 public:
  /// Takes the room on the disk at once. Throws, naming the folder, if there is none.
  explicit SpillFile(std::int64_t bytes);
  ~SpillFile();
  SpillFile(const SpillFile&) = delete;
  SpillFile& operator=(const SpillFile&) = delete;

  void write(std::int64_t offset, std::span<const std::byte> bytes) const;
  void read(std::int64_t offset, std::span<std::byte> bytes) const;

 private:
  [[noreturn]] void fail(int cause) const;

  std::filesystem::path m_folder;
  int m_descriptor = -1;
};

}  // namespace fusescope
