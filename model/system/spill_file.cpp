#include "model/system/spill_file.h"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <system_error>

#include "model/error.h"
#include "model/system/files.h"

namespace fusescope {
namespace {

int openNameless(const std::filesystem::path& folder) {
  std::error_code ignored;  // opening says what is wrong
  std::filesystem::create_directories(folder, ignored);
  std::string name = folder / "spill-XXXXXX";
  const int descriptor = mkostemp(name.data(), O_CLOEXEC);
  if (descriptor >= 0) unlink(name.c_str());
  return descriptor;
}

}  // namespace

SpillFile::SpillFile(std::int64_t bytes) : m_folder(cacheFolder()), m_descriptor(openNameless(m_folder)) {
  if (m_descriptor < 0) {
    std::error_code ignored;
    m_folder = std::filesystem::temp_directory_path(ignored);
    m_descriptor = openNameless(m_folder);
  }
  if (m_descriptor < 0) fail(errno);
  if (const int cause = bytes > 0 ? posix_fallocate(m_descriptor, 0, bytes) : 0; cause != 0) {
    close(m_descriptor);
    fail(cause);
  }
}

SpillFile::~SpillFile() { close(m_descriptor); }

void SpillFile::write(std::int64_t offset, std::span<const std::byte> bytes) const {
  for (std::int64_t done = 0; done < std::ssize(bytes);) {
    const ssize_t count = pwrite(m_descriptor, bytes.data() + done, bytes.size() - done, offset + done);
    if (count < 0 && errno != EINTR) fail(errno);
    if (count > 0) done += count;
  }
}

void SpillFile::read(std::int64_t offset, std::span<std::byte> bytes) const {
  for (std::int64_t done = 0; done < std::ssize(bytes);) {
    const ssize_t count = pread(m_descriptor, bytes.data() + done, bytes.size() - done, offset + done);
    if (count == 0 || (count < 0 && errno != EINTR)) fail(count == 0 ? EIO : errno);
    if (count > 0) done += count;
  }
}

void SpillFile::fail(int cause) const {
  throw badInput("cannot swap to a file in '{}': {}", m_folder.string(), std::generic_category().message(cause));
}

}  // namespace fusescope
