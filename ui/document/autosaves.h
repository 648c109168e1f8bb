#pragma once

#include <QDateTime>
#include <QLockFile>
#include <filesystem>
#include <vector>

#include "profiler/runs/workspace.h"

namespace fusescope::ui {

/// Work that has no workspace file yet is kept in one in the cache. This holds such a file, so that no other window
/// offers it, and leaves a mark behind if the program is killed.
class Autosave {
 public:
  struct Entry {
    std::filesystem::path file;
    QString modelName;
    QDateTime time;
    bool wasKilled = false;
  };

  /// Those that no window holds, the newest first; of this model alone, if one is given.
  static std::vector<Entry> list(const std::filesystem::path& model = {});
  static bool isOne(const std::filesystem::path& file);
  /// A new one's name.
  static std::filesystem::path fileFor(const std::filesystem::path& model);
  static void forgetKill(const std::filesystem::path& file);

  explicit Autosave(std::filesystem::path file);
  ~Autosave();
  Autosave(const Autosave&) = delete;
  Autosave& operator=(const Autosave&) = delete;

  /// Removes the oldest of the others, beyond 20.
  void write(const WorkspaceState& state);
  void discard();

 private:
  std::filesystem::path m_file;
  QLockFile m_lock;
};

}  // namespace fusescope::ui
