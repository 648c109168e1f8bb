#include "model/temporary_folder.h"

#include <cerrno>
#include <chrono>
#include <cstdlib>
#include <system_error>

#include "model/error.h"

namespace fusescope {
namespace {

constexpr std::string_view temporaryPrefix = ".fusescope-scratch-";

std::filesystem::path sweptSystemFolder() {
  namespace fs = std::filesystem;
  std::error_code ignored;
  fs::path folder = fs::temp_directory_path(ignored);
  if (folder.empty()) folder = "/tmp";
  const auto yesterday = fs::file_time_type::clock::now() - std::chrono::days(1);
  for (const fs::directory_entry& entry : fs::directory_iterator(folder, ignored)) {
    if (entry.path().filename().string().starts_with(temporaryPrefix) && entry.last_write_time(ignored) < yesterday) {
      fs::remove_all(entry.path(), ignored);
    }
  }
  return folder;
}

const std::filesystem::path& systemFolder() {
  static const std::filesystem::path folder = sweptSystemFolder();
  return folder;
}

}  // namespace

TemporaryFolder::TemporaryFolder() : TemporaryFolder(systemFolder()) {}

TemporaryFolder::TemporaryFolder(const std::filesystem::path& parent) {
  std::string name = (parent / formatted("{}XXXXXX", temporaryPrefix)).string();
  if (!mkdtemp(name.data())) {
    const std::string cause = std::generic_category().message(errno);
    throw badInput("cannot write in '{}': {}", parent.empty() ? "." : parent.string(), cause);
  }
  m_path = name;
}

TemporaryFolder::~TemporaryFolder() {
  std::error_code ignored;
  std::filesystem::remove_all(m_path, ignored);
}

}  // namespace fusescope
