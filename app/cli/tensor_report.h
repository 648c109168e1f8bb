#pragma once

#include <filesystem>
#include <span>
#include <string>

#include "app/cli/command.h"
#include "app/cli/console.h"
#include "model/tensor_file.h"

namespace fusescope::cli {

/// Writes the tensors of runs to files, and describes them for people and as JSON.
class TensorReport {
 public:
  /// `kind` is the files' extension, and `axes` the option `input-format`.
  TensorReport(std::string kind, std::string axes) : m_kind(std::move(kind)), m_axes(std::move(axes)) {}

  /// Writes `output_N` into the folder, unless that is empty.
  void add(const std::string& sample, std::span<const std::string> names, std::span<const Tensor> tensors,
           const std::filesystem::path& folder);
  void print() const { m_table.print(); }
  [[nodiscard]] const Json& json() const { return m_entries; }

 private:
  /// Returns its file, or nothing if it has none.
  [[nodiscard]] std::string save(const NamedTensor& named, const std::filesystem::path& stem) const;
  /// Returns the statistics.
  Json addRow(const std::string& sample, const NamedTensor& named, const std::string& file);

  std::string m_kind;
  std::string m_axes;
  Table m_table{"Tensor", "Type", ">Least", ">Mean", ">Greatest", "Histogram", "First values", "File"};
  Json m_entries = Json::array();
};

}  // namespace fusescope::cli
