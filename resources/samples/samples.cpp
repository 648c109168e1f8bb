#include "resources/samples/samples.h"

#include <system_error>

#include "model/onnx_file.h"

namespace fusescope::samples {

std::filesystem::path write(const Sample& sample, const std::filesystem::path& folder) {
  std::error_code failure;
  std::filesystem::create_directories(folder, failure);
  if (failure) throw badInput("{}: cannot make this folder: {}", folder.string(), failure.message());
  std::filesystem::path file = folder / formatted("small_{}.onnx", sample.name);
  writeModel(sample.make(), file);
  return file;
}

}  // namespace fusescope::samples
