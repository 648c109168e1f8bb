#include "model/system/folder_lock.h"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <cerrno>

namespace fusescope {

namespace fs = std::filesystem;

FolderLock::FolderLock(int folder, bool waits) : m_folder(folder) {
  while (m_folder >= 0 && !m_isHeld) {
    m_isHeld = flock(m_folder, waits ? LOCK_EX : LOCK_EX | LOCK_NB) == 0;
    if (errno != EINTR) break;
  }
}

FolderLock::FolderLock(const fs::path& file)
    : FolderLock(open(fs::weakly_canonical(fs::absolute(file)).parent_path().c_str(), O_RDONLY | O_CLOEXEC), true) {}

FolderLock FolderLock::ifFree(const fs::path& folder) {
  return {open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC), false};
}

FolderLock::~FolderLock() {
  if (m_folder >= 0) close(m_folder);
}

}  // namespace fusescope
