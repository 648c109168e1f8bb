#include "resources/samples/samples.h"

#include <system_error>

#include "model/onnx_file.h"
#include "model/system/files.h"

namespace fusescope::samples {

std::filesystem::path write(const Sample& sample, const std::filesystem::path& folder) {
  makeFolder(folder);
  std::filesystem::path file = folder / formatted("small_{}.onnx", sample.name);
  writeModel(sample.make(), file);
  return file;
}

}  // namespace fusescope::samples
