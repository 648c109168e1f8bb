#include "model/system/temporary_folder.h"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <cerrno>
#include <chrono>
#include <cstdlib>
#include <system_error>

#include "model/error.h"

namespace fusescope {
namespace {

constexpr std::string_view temporaryPrefix = ".fusescope-scratch-";

/// A descriptor that holds the folder's lock, or -1 if another has it.
int lockOf(const std::filesystem::path& folder) {
  const int descriptor = open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
  if (descriptor < 0 || flock(descriptor, LOCK_EX | LOCK_NB) == 0) return descriptor;
  close(descriptor);
  return -1;
}

std::filesystem::path sweptSystemFolder() {
  std::error_code ignored;
  std::filesystem::path folder = std::filesystem::temp_directory_path(ignored);
  if (folder.empty()) folder = "/tmp";
  TemporaryFolder::removeAbandoned(folder);
  return folder;
}

const std::filesystem::path& systemFolder() {
  static const std::filesystem::path folder = sweptSystemFolder();
  return folder;
}

}  // namespace

void TemporaryFolder::removeAbandoned(const std::filesystem::path& parent) {
  namespace fs = std::filesystem;
  std::error_code ignored;
  const auto settled = fs::file_time_type::clock::now() - std::chrono::minutes(1);  // a new one may not be locked yet
  for (const fs::directory_entry& entry : fs::directory_iterator(parent, ignored)) {
    if (!entry.path().filename().string().starts_with(temporaryPrefix) || entry.last_write_time(ignored) > settled)
      continue;
    const int lock = lockOf(entry.path());
    if (lock < 0) continue;
    fs::remove_all(entry.path(), ignored);
    close(lock);
  }
}

TemporaryFolder::TemporaryFolder() : TemporaryFolder(systemFolder()) {}

TemporaryFolder::TemporaryFolder(const std::filesystem::path& parent) {
  std::string name = (parent / formatted("{}XXXXXX", temporaryPrefix)).string();
  if (!mkdtemp(name.data())) {
    const std::string cause = std::generic_category().message(errno);
    throw badInput("cannot write in '{}': {}", parent.empty() ? "." : parent.string(), cause);
  }
  m_path = name;
  m_lock = lockOf(m_path);
}

TemporaryFolder::~TemporaryFolder() {
  std::error_code ignored;
  std::filesystem::remove_all(m_path, ignored);
  if (m_lock >= 0) close(m_lock);
}

}  // namespace fusescope
