#pragma once

#include <filesystem>

namespace fusescope {

/// Held from reading a workspace until it is written back, so that programs take turns and lose nothing of another's.
/// It locks the folder, as writing replaces the file. Where the file system has no locks, it does nothing.
class WorkspaceLock {
 public:
  explicit WorkspaceLock(const std::filesystem::path& workspace);
  ~WorkspaceLock();
  WorkspaceLock(const WorkspaceLock&) = delete;
  WorkspaceLock& operator=(const WorkspaceLock&) = delete;

 private:
  int m_folder;
};

}  // namespace fusescope
