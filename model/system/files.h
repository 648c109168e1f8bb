#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <span>
#include <string>
#include <string_view>

// Errors name the file and the cause.

namespace fusescope {

inline std::string_view asText(std::span<const std::byte> bytes) {
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}
inline std::span<const std::byte> asBytes(std::string_view text) { return std::as_bytes(std::span(text)); }

/// A file's contents, read from the disk as they are touched. They outlast the file's removal or atomic replacement.
class MappedFile {
 public:
  explicit MappedFile(std::filesystem::path file);
  ~MappedFile();
  MappedFile(const MappedFile&) = delete;
  MappedFile& operator=(const MappedFile&) = delete;

  [[nodiscard]] std::span<const std::byte> bytes() const { return m_bytes; }
  [[nodiscard]] std::string_view text() const { return asText(m_bytes); }
  /// Throws if another program has since written into the file, which makes the mapping unsafe to read.
  void requireUnchanged() const;

 private:
  std::filesystem::path m_path;
  bool m_mapped = false;  ///< a small file or a pipe is copied instead
  std::uint64_t m_inode = 0;
  std::int64_t m_modified = 0;
  std::string m_copy;
  std::span<const std::byte> m_bytes;
};

/// A file that appears whole on commit(), or not at all. A device or a pipe, such as /dev/stdout, is written directly.
class AtomicFile {
 public:
  explicit AtomicFile(std::filesystem::path file);
  ~AtomicFile();
  AtomicFile(const AtomicFile&) = delete;
  AtomicFile& operator=(const AtomicFile&) = delete;

  void write(std::string_view bytes);
  void commit();

 private:
  void flush(std::string_view bytes);

  std::filesystem::path m_path;
  std::filesystem::path m_temporary;
  int m_descriptor = -1;
  std::string m_pending;
};

std::string readFile(const std::filesystem::path& file);
/// Atomically. The folder must exist.
void writeFile(const std::filesystem::path& file, std::string_view bytes);

/// With those above it, unless it is there already.
void makeFolder(const std::filesystem::path& folder);

/// $FUSESCOPE_CACHE, or else `fusescope` in the user's cache folder. It may not exist yet.
std::filesystem::path cacheFolder();

}  // namespace fusescope
