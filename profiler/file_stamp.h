#pragma once

#include <filesystem>

namespace fusescope {

/// A file as it was when it was read.
struct FileStamp {
  std::filesystem::path file;
  std::filesystem::file_time_type modified;
  std::uintmax_t size = 0;

  static FileStamp of(const std::filesystem::path& file) {
    std::error_code unreadable;  // reading says so, and why
    return {file, std::filesystem::last_write_time(file, unreadable), std::filesystem::file_size(file, unreadable)};
  }

  bool operator==(const FileStamp&) const = default;
};

}  // namespace fusescope
