#pragma once

#include <filesystem>

#include "model/system/folder_lock.h"

namespace fusescope {

/// A new hidden folder, which is removed with all that it holds.
class TemporaryFolder {
 public:
  /// In the system's folder for such things. Those that killed processes left there are removed.
  TemporaryFolder();
  explicit TemporaryFolder(const std::filesystem::path& parent);
  ~TemporaryFolder();
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;

  /// Removes those that killed processes left in `parent`.
  static void removeAbandoned(const std::filesystem::path& parent);

  [[nodiscard]] std::filesystem::path operator/(const std::filesystem::path& name) const { return m_path / name; }

 private:
  std::filesystem::path m_path;
  FolderLock m_lock;  ///< held for as long as the folder is in use
};

}  // namespace fusescope
