#include "optimizer/importers/foreign_models.h"

#include <array>

#include "optimizer/importers/names.h"
#include "optimizer/importers/option_file.h"
#include "optimizer/option_values.h"

namespace fusescope::importing {
namespace {

std::string onnxNameOf(std::string_view op) {
  const std::vector<std::string> operators = operatorsFor(op);
  return operators.empty() ? std::string(op) : operators.front();
}

}  // namespace

void requireOnnx(Recipe& /*recipe*/, std::string_view text) {
  struct Framework {
    std::string_view number, name, converter;
  };
  static constexpr auto others = std::to_array<Framework>({{"0", "caffe", "caffe2onnx"},
                                                           {"1", "mindspore", "mindspore.export(file_format='ONNX')"},
                                                           {"3", "tensorflow", "tf2onnx"},
                                                           {"", "tflite", "tf2onnx"},
                                                           {"", "keras", "tf2onnx"},
                                                           {"", "pytorch", "torch.onnx.export"},
                                                           {"", "paddle", "paddle2onnx"}});
  const std::string word = spelling::normalized(text);
  if (word == "5" || word == "onnx") return;
  for (const auto& [number, name, converter] : others) {
    if (word != name && (word != number || word.empty())) continue;
    throw badInput("only ONNX (5) is read; convert a {} model with {} first", name, converter);
  }
  throw badInput("'{}' is not known; only ONNX (5) is read", text);
}

void importOperatorNames(const Import& import) {
  const auto read = [&](std::string_view text) {
    std::map<std::string, std::string> operators;
    forEachPair(text, "an operator, a colon and the one to use",
                [&](std::string_view own, std::string_view used) { operators[std::string(own)] = onnxNameOf(used); });
    if (operators.empty()) throw badInput("it names no operator");
    import.recipe.edits.operators.merge(operators);
  };
  const std::string_view source = import.value;
  std::error_code ignored;
  const bool isLine = source.contains(':') && !source.contains('/') && !std::filesystem::exists(source, ignored);
  isLine ? read(source) : readText(import.file(), read);
}

}  // namespace fusescope::importing
