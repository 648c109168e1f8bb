#include "model/system/files.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cerrno>
#include <cstdlib>
#include <system_error>
#include <utility>

#include "model/error.h"
#include "model/system/resident.h"

#undef MAP_TYPE  // of <sys/mman.h>; in a unity build it would break ONNX's parser

namespace fusescope {
namespace {

constexpr std::size_t blockSize = 64UZ * 1024;
constexpr const char* openFiles = "/proc/self/fd";

Error systemError(std::string_view verb, const std::filesystem::path& file) {
  const std::string cause = std::generic_category().message(errno);
  return badInput("cannot {} '{}': {}", verb, file.string(), cause);
}

std::int64_t modifiedAt(const struct stat& status) {
  return (status.st_mtim.tv_sec * 1'000'000'000) + status.st_mtim.tv_nsec;
}

class InputFile {
 public:
  explicit InputFile(const std::filesystem::path& file)
      : m_path(file), m_descriptor(open(file.c_str(), O_RDONLY | O_CLOEXEC)) {
    if (m_descriptor < 0) throw systemError("open", file);
    fstat(m_descriptor, &m_status);
  }
  ~InputFile() { close(m_descriptor); }
  InputFile(const InputFile&) = delete;
  InputFile& operator=(const InputFile&) = delete;

  [[nodiscard]] const struct stat& status() const { return m_status; }

  [[nodiscard]] std::string readAll() const {
    if (S_ISCHR(m_status.st_mode) && isatty(m_descriptor) == 0)
      throw badInput("'{}' is a device, not a file", m_path.string());
    std::string bytes;
    bytes.reserve(m_status.st_size);
    std::array<char, blockSize> block;  // NOLINT(*-member-init): read() fills it
    while (const ssize_t count = read(m_descriptor, block.data(), block.size())) {
      if (count > 0) bytes.append(block.data(), count);
      if (count < 0 && errno != EINTR) throw systemError("read", m_path);
    }
    return bytes;
  }

  [[nodiscard]] std::span<const std::byte> map() const {
    const void* address = mmap(nullptr, m_status.st_size, PROT_READ, MAP_PRIVATE, m_descriptor, 0);
    if (address == MAP_FAILED) throw systemError("map", m_path);
    return {static_cast<const std::byte*>(address), static_cast<std::size_t>(m_status.st_size)};
  }

 private:
  std::filesystem::path m_path;
  int m_descriptor;
  struct stat m_status{};
};

}  // namespace

MappedFile::MappedFile(std::filesystem::path file) : m_path(std::move(file)) {
  const InputFile input(m_path);
  m_mapped = S_ISREG(input.status().st_mode) && std::cmp_greater(input.status().st_size, blockSize);
  m_inode = input.status().st_ino;
  m_modified = modifiedAt(input.status());
  if (!m_mapped) m_copy = input.readAll();
  m_bytes = m_mapped ? input.map() : asBytes(m_copy);
  if (m_mapped) noteMapping(m_bytes);
}

MappedFile::~MappedFile() {
  if (!m_mapped) return;
  forgetMapping(m_bytes);
  munmap(const_cast<std::byte*>(m_bytes.data()), m_bytes.size());
}

void MappedFile::requireUnchanged() const {
  struct stat status{};
  if (!m_mapped || stat(m_path.c_str(), &status) != 0 || status.st_ino != m_inode) return;
  if (modifiedAt(status) != m_modified || status.st_size != std::ssize(m_bytes)) {
    throw badInput("'{}' has changed since it was opened; open it again", m_path.string());
  }
}

AtomicFile::AtomicFile(std::filesystem::path file) : m_path(std::move(file)) {
  struct stat status{};
  const bool exists = stat(m_path.c_str(), &status) == 0;
  const bool standardStream = m_path == "/dev/stdout" || m_path == "/dev/stderr";  // they may lead to a regular file
  if (exists && (standardStream || !S_ISREG(status.st_mode))) {
    m_descriptor = open(m_path.c_str(), O_WRONLY | O_APPEND | O_CLOEXEC);
  } else {
    static std::atomic<int> serial = 0;
    m_temporary = m_path.parent_path() / formatted(".fusescope-{}-{}.part", getpid(), serial++);
    // Where the file system allows, it has no name until it is whole, so that a kill leaves nothing behind.
    if (access(openFiles, X_OK) == 0)
      m_descriptor =
          open((m_path.has_parent_path() ? m_path.parent_path() : ".").c_str(), O_WRONLY | O_TMPFILE | O_CLOEXEC, 0666);
    if (m_descriptor < 0)
      m_descriptor = open(m_temporary.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_NOFOLLOW | O_CLOEXEC, 0666);
    if (exists && m_descriptor >= 0) fchmod(m_descriptor, status.st_mode & 0777U);
  }
  if (m_descriptor < 0) throw systemError("write", m_path);
}

AtomicFile::~AtomicFile() {
  if (m_descriptor >= 0) close(m_descriptor);
  if (!m_temporary.empty()) unlink(m_temporary.c_str());
}

void AtomicFile::write(std::string_view bytes) {
  if (m_pending.size() + bytes.size() <= blockSize) {
    m_pending += bytes;
    return;
  }
  flush(std::exchange(m_pending, {}));
  flush(bytes);
}

void AtomicFile::flush(std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t count = ::write(m_descriptor, bytes.data(), bytes.size());
    if (count > 0) bytes.remove_prefix(count);
    if (count < 0 && errno != EINTR) throw systemError("write", m_path);
  }
}

void AtomicFile::commit() {
  flush(std::exchange(m_pending, {}));
  if (struct stat status{}; !m_temporary.empty() && fstat(m_descriptor, &status) == 0 && status.st_nlink == 0) {
    unlink(m_temporary.c_str());  // a killed process may have had our id
    const std::string nameless = formatted("{}/{}", openFiles, m_descriptor);
    if (linkat(AT_FDCWD, nameless.c_str(), AT_FDCWD, m_temporary.c_str(), AT_SYMLINK_FOLLOW) != 0)
      throw systemError("write", m_path);
  }
  if (close(std::exchange(m_descriptor, -1)) != 0) throw systemError("write", m_path);
  if (!m_temporary.empty() && rename(m_temporary.c_str(), m_path.c_str()) != 0) throw systemError("write", m_path);
  m_temporary.clear();
}

std::string readFile(const std::filesystem::path& file) { return InputFile(file).readAll(); }

void writeFile(const std::filesystem::path& file, std::string_view bytes) {
  AtomicFile output(file);
  output.write(bytes);
  output.commit();
}

void makeFolder(const std::filesystem::path& folder) {
  std::error_code error;
  if (!folder.empty()) std::filesystem::create_directories(folder, error);
  if (error) throw badInput("{}: cannot make the folder: {}", folder.string(), error.message());
}

std::filesystem::path cacheFolder() {
  const auto variable = [](const char* name) {
    const char* value = std::getenv(name);
    return std::filesystem::path(value ? value : "");
  };
  if (auto folder = variable("FUSESCOPE_CACHE"); !folder.empty()) return folder;
  if (const auto folder = variable("XDG_CACHE_HOME"); folder.is_absolute()) return folder / "fusescope";
  if (const auto home = variable("HOME"); !home.empty()) return home / ".cache" / "fusescope";
  // Kernels are run from there, so it must not be a folder that another user has made.
  const auto folder = std::filesystem::temp_directory_path() / formatted("fusescope-{}", getuid());
  mkdir(folder.c_str(), 0700);
  if (struct stat status{}; lstat(folder.c_str(), &status) == 0 && status.st_uid != getuid())
    throw badInput("'{}' belongs to another user; set HOME or FUSESCOPE_CACHE", folder.string());
  return folder;
}

}  // namespace fusescope
