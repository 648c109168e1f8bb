#include "model/system/temporary_folder.h"

#include <cerrno>
#include <chrono>
#include <cstdlib>
#include <system_error>

#include "model/error.h"

namespace fusescope {
namespace {

constexpr std::string_view temporaryPrefix = ".fusescope-scratch-";

std::filesystem::path newFolderIn(const std::filesystem::path& parent) {
  std::string name = (parent / formatted("{}XXXXXX", temporaryPrefix)).string();
  if (mkdtemp(name.data())) return name;
  const std::string cause = std::generic_category().message(errno);
  throw badInput("cannot write in '{}': {}", parent.empty() ? "." : parent.string(), cause);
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
    if (const FolderLock lock = FolderLock::ifFree(entry.path()); lock.isHeld()) fs::remove_all(entry.path(), ignored);
  }
}

TemporaryFolder::TemporaryFolder() : TemporaryFolder(systemFolder()) {}

TemporaryFolder::TemporaryFolder(const std::filesystem::path& parent)
    : m_path(newFolderIn(parent)), m_lock(FolderLock::ifFree(m_path)) {}

TemporaryFolder::~TemporaryFolder() {
  std::error_code ignored;
  std::filesystem::remove_all(m_path, ignored);
}

}  // namespace fusescope
