#include "model/format/signatures.h"

#include <algorithm>
#include <array>
#include <ranges>
#include <vector>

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
constexpr std::string_view fromPickle = "export what it holds with torch.onnx.export or skl2onnx";

constexpr auto signatures = std::to_array<Signature>({
    {0, "version https://git-lfs", "a Git LFS pointer", "fetch the real file with 'git lfs pull'"},
    {0, "\x80\x02\x8a\x0a", "a PyTorch checkpoint", fromPyTorch},
    {4, "TFL3", "a TensorFlow Lite (TFLite) model", "convert it with tf2onnx"},
    {4, "ET1", "an ExecuTorch program", "export the PyTorch model that it was made from with torch.onnx.export"},
    {0, "ftrt", "a TensorRT engine", "open the .onnx file that it was built from"},
    {0, "ptrt", "a TensorRT engine", "open the .onnx file that it was built from"},
    {0, "7767517", "an ncnn model", "open the .onnx file that it was made from"},
    {4, "ORTM", "a model in ONNX Runtime's own format", "open the .onnx file that it was made from"},
    {0, "\x89HDF", "an HDF5 (Keras) file", "convert it with tf2onnx"},
    {0, "GGUF", "a GGUF file", "export the model to ONNX"},
    {8, "{\"", "a safetensors file",
     "it holds weights but no graph, so export the model with optimum-cli export onnx or torch.onnx.export"},
    {0, "\x93NUMPY", "a NumPy array", "if it is an input, give it with --inputs"},
    {0, "\x80\x02", "a Python pickle", fromPickle},
    {0, "\x80\x03", "a Python pickle", fromPickle},
    {0, "\x80\x04", "a Python pickle", fromPickle},
    {0, "\x80\x05", "a Python pickle", fromPickle},
    {0, "PK\x03\x04", "a ZIP archive", "unpack it"},
    {0, "\x1f\x8b", "a gzip archive", "unpack it"},
    {0, "<!DOCTYPE", "a web page", "download the raw file"},
    {0, "<!doctype", "a web page", "download the raw file"},
    {0, "<html", "a web page", "download the raw file"},
});

/// A kind of file that is known by how it starts together with something near its start.
struct Telltale {
  std::string_view start;
  std::string_view bytes;
  std::string_view kind;
  std::string_view advice;
};

constexpr auto telltales = std::to_array<Telltale>({
    {"PK", ".pkl", "a PyTorch checkpoint", fromPyTorch},
    {"PK", "keras_version", "a Keras model", "convert it with tf2onnx"},
    {"PK", ".npy", "a NumPy archive", "if it holds inputs, give it with --inputs"},
    {"\x08\x01\x12", "\x05serve", "a TensorFlow SavedModel", "convert it with tf2onnx"},
    {"\x0a", "\x12\x0bPlaceholder", "a TensorFlow graph", "convert it with tf2onnx"},
    {"<", "<net ", "an OpenVINO model", "open the .onnx file that it was made from"},
    {"{", R"("model_type")", "a Hugging Face configuration", "export the model with optimum-cli export onnx"},
    {"[", R"("cat" : "Session")", "a profile from ONNX Runtime", "open its model, and import it there"},
});

}  // namespace

std::string describeForeignFile(std::string_view bytes) {
  const auto describe = [](std::string_view kind, std::string_view advice) {
    return formatted("is {}, not an ONNX model; {}", kind, advice);
  };
  if (bytes.empty()) return "is empty";
  for (const Telltale& telltale : telltales) {
    if (bytes.starts_with(telltale.start) && bytes.substr(0, 65536).contains(telltale.bytes)) {
      return describe(telltale.kind, telltale.advice);
    }
  }
  for (const Signature& signature : signatures) {
    if (bytes.size() >= signature.offset && bytes.substr(signature.offset).starts_with(signature.bytes)) {
      return describe(signature.kind, signature.advice);
    }
  }
  // Every exporter starts a model with its IR version: field 1, a number.
  return bytes.starts_with("\x08"sv) ? "is not a whole ONNX model: it is cut short or damaged" : "is not an ONNX model";
}

std::string describeFolder(const std::filesystem::path& folder) {
  std::error_code ignored;
  if (std::filesystem::exists(folder / "saved_model.pb", ignored)) {
    return "is a TensorFlow SavedModel, not an ONNX model; convert it with tf2onnx";
  }
  std::vector<std::string> models;
  for (const std::filesystem::path& place : {folder, folder / "onnx"}) {  // the second as on Hugging Face
    for (const auto& entry : std::filesystem::directory_iterator(place, ignored)) {
      if (entry.path().extension() == ".onnx") models.push_back(entry.path().lexically_relative(folder).string());
    }
  }
  if (models.empty()) return "is a folder, and has no .onnx file in it";
  std::ranges::sort(models);
  return "is a folder; name a model in it, such as " + joined(models | std::views::take(3), " or ", std::identity());
}

}  // namespace fusescope::format
