#pragma once

#include <QTemporaryDir>
#include <filesystem>
#include <string>

#include "model/onnx_file.h"

namespace fusescope::test {

/// A folder that is removed with all that it holds. Its name has a space and letters beyond ASCII.
class ScratchFolder {
 public:
  [[nodiscard]] std::filesystem::path path() const { return m_folder.path().toStdString(); }
  [[nodiscard]] std::filesystem::path operator/(const std::string& name) const { return path() / name; }

  /// Writes the model here, and returns its file.
  // NOLINTNEXTLINE(modernize-use-nodiscard): it is also called only to write
  std::filesystem::path saved(const Model& model, const std::string& name = "model.onnx") const {
    writeModel(model, path() / name);
    return path() / name;
  }

 private:
  QTemporaryDir m_folder{QDir::tempPath() + "/fusescope modèle-XXXXXX"};
};

}  // namespace fusescope::test
