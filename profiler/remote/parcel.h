#pragma once

#include <filesystem>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "model/system/files.h"
#include "profiler/file_stamp.h"

namespace fusescope::remote {

/// A model's files, as the hashes of their pieces.
struct PackingList {
  struct File {
    std::string name;  ///< relative to the model's folder
    std::vector<std::string> pieces;
  };
  std::vector<File> files;  ///< the model's own first

  static PackingList from(const std::string& bytes);
  [[nodiscard]] std::string bytes() const;
};

/// Cuts where the bytes themselves say, into pieces of about 100 KiB. So weights are the same pieces wherever they lie
/// in a file, and another export of a model has few that are new.
std::vector<std::string_view> piecesOf(std::string_view bytes);

/// A model and the files of its weights, ready for another machine to ask for the pieces that it lacks.
class Parcel {
 public:
  explicit Parcel(const std::filesystem::path& model);

  /// Of its PackingList, which is a piece like the others.
  [[nodiscard]] const std::string& hash() const { return m_hash; }
  /// False once one of its files has changed.
  [[nodiscard]] bool isCurrent() const;
  /// Empty if it has none with this hash.
  [[nodiscard]] std::string_view piece(const std::string& hash) const;

 private:
  std::vector<FileStamp> m_stamps;
  std::vector<std::unique_ptr<MappedFile>> m_files;
  std::map<std::string, std::string_view> m_pieces;
  std::string m_list;
  std::string m_hash;
};

}  // namespace fusescope::remote
