#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "model/graph.h"
#include "model/system/files.h"

namespace fusescope::format {

/// The tensor at an offset in a file. Reads nothing; throws if the file is too short.
Tensor mappedTensor(ElementType type, const Extents& extents, const std::shared_ptr<const MappedFile>& file,
                    std::int64_t offset);

/// A tensor whose every read throws the error.
Tensor unreadableTensor(ElementType type, const Extents& extents, const Error& error);

/// The files beside a model that hold its weights. They are mapped at once, so that an export can replace them.
class WeightFiles {
 public:
  explicit WeightFiles(std::filesystem::path model) : m_model(std::move(model)) {}

  /// Unreadable if the file is missing, is too short or lies outside the model's folder.
  Tensor tensor(ElementType type, const Extents& extents, const std::string& location, std::int64_t offset);
  /// Of those that were asked for and could be opened.
  [[nodiscard]] std::vector<std::filesystem::path> locations() const;
  /// One for each file that is at fault.
  [[nodiscard]] std::vector<Problem> problems() const;

 private:
  struct Entry {
    std::shared_ptr<const MappedFile> file;
    std::string fault;
    Problem::Severity severity = Problem::Severity::Warning;
  };

  [[nodiscard]] Entry open(const std::string& location) const;

  std::filesystem::path m_model;
  std::map<std::string, Entry> m_entries;
};

}  // namespace fusescope::format
