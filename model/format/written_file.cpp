#include "model/format/written_file.h"

#include <onnx/checker.h>

#include <set>

#include "model/format/protos.h"
#include "model/format/wire.h"
#include "model/system/files.h"

namespace fusescope::format {

std::optional<std::string> checkerObjection(const std::filesystem::path& file) {
  try {
    onnx::checker::check_model(file.string(), /*full_check=*/true);
    return std::nullopt;
  } catch (const std::bad_alloc&) {
    throw;
  } catch (const std::exception& error) {
    return firstLineOf(error);
  }
}

std::int64_t bytesOnDisk(const std::filesystem::path& file) {
  std::error_code ignored;
  if (!std::filesystem::is_regular_file(file, ignored)) return 0;

  std::set<std::filesystem::path> files{file};
  onnx::ModelProto model;
  if (const auto outline = withoutLargeTensors(MappedFile(file).text()); outline && model.ParseFromString(*outline)) {
    for (const onnx::TensorProto& weight : model.graph().initializer()) {
      for (const auto& entry : weight.external_data()) {
        if (entry.key() == "location") files.insert(file.parent_path() / entry.value());
      }
    }
  }
  std::uintmax_t bytes = 0;
  for (const std::filesystem::path& each : files) {
    if (std::filesystem::is_regular_file(each, ignored)) bytes += std::filesystem::file_size(each, ignored);
  }
  return static_cast<std::int64_t>(bytes);
}

}  // namespace fusescope::format
