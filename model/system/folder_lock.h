#pragma once

#include <filesystem>

namespace fusescope {

/// Held from reading a file until it is written back, so that programs take turns and lose nothing of another's.
/// It locks the folder, as writing replaces the file. Where the file system has no locks, it does nothing.
class FolderLock {
 public:
  explicit FolderLock(const std::filesystem::path& file);
  ~FolderLock();
  FolderLock(const FolderLock&) = delete;
  FolderLock& operator=(const FolderLock&) = delete;

 private:
  int m_folder;
};

}  // namespace fusescope
