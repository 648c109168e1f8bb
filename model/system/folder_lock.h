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

  /// Of `folder` itself, and without waiting: it is not held if another has it.
  static FolderLock ifFree(const std::filesystem::path& folder);
  [[nodiscard]] bool isHeld() const { return m_isHeld; }

 private:
  FolderLock(int folder, bool waits);

  int m_folder;
  bool m_isHeld = false;
};

}  // namespace fusescope
