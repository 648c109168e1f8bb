#include "model/format/signatures.h"

#include <array>

#include "model/text.h"

namespace fusescope::format {
namespace {

using namespace std::string_view_literals;

struct Signature {
  std::size_t offset;
  std::string_view bytes;
  std::string_view kind;
  std::string_view advice;
};

constexpr std::string_view fromPyTorch = "export it with torch.onnx.export";

constexpr auto signatures = std::to_array<Signature>({
    {0, "version https://git-lfs", "a Git LFS pointer", "fetch the real file with 'git lfs pull'"},
    {0, "\x80\x02\x8a\x0a", "a PyTorch checkpoint", fromPyTorch},
    {4, "TFL3", "a TensorFlow Lite (TFLite) model", "convert it with tf2onnx"},
    {4, "ORTM", "a model in ONNX Runtime's own format", "open the .onnx file that it was made from"},
    {0, "\x89HDF", "an HDF5 (Keras) file", "convert it with tf2onnx"},
    {0, "GGUF", "a GGUF file", "export the model to ONNX"},
    {8, "{\"", "a safetensors file", "it holds weights but no graph"},
    {0, "\x93NUMPY", "a NumPy array", "it may be an input"},
    {0, "PK\x03\x04", "a ZIP archive", "unpack it"},
    {0, "\x1f\x8b", "a gzip archive", "unpack it"},
    {0, "<!DOCTYPE", "a web page", "download the raw file"},
    {0, "<!doctype", "a web page", "download the raw file"},
});

}  // namespace

std::string describeForeignFile(std::string_view bytes) {
  const auto describe = [](std::string_view kind, std::string_view advice) {
    return formatted("is {}, not an ONNX model; {}", kind, advice);
  };
  if (bytes.empty()) return "is empty";
  if (bytes.starts_with("PK") && bytes.substr(0, 4096).contains(".pkl"))
    return describe("a PyTorch checkpoint", fromPyTorch);
  for (const Signature& signature : signatures) {
    if (bytes.size() >= signature.offset && bytes.substr(signature.offset).starts_with(signature.bytes)) {
      return describe(signature.kind, signature.advice);
    }
  }
  // Every exporter starts a model with its IR version: field 1, a number.
  return bytes.starts_with("\x08"sv) ? "is not a whole ONNX model: it is cut short or damaged" : "is not an ONNX model";
}

}  // namespace fusescope::format
