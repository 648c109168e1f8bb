#include "model/system/folder_lock.h"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <cerrno>

namespace fusescope {

namespace fs = std::filesystem;

FolderLock::FolderLock(const fs::path& file)
    : m_folder(open(fs::weakly_canonical(fs::absolute(file)).parent_path().c_str(), O_RDONLY | O_CLOEXEC)) {
  while (m_folder >= 0 && flock(m_folder, LOCK_EX) != 0) {
    if (errno != EINTR) break;
  }
}

FolderLock::~FolderLock() {
  if (m_folder >= 0) close(m_folder);
}

}  // namespace fusescope
