#include "optimizer/onnxruntime/fusions.h"

#include <algorithm>
#include <array>

namespace fusescope::ort {
namespace {

std::vector<Fusion> knownFusions() {
  const Fusion::Operators activations{"Relu", "LeakyRelu", "Clip",     "Sigmoid",       "HardSigmoid",
                                      "Tanh", "Add",       "Softplus", "QuantizeLinear"};
  Fusion::Operators afterConv = activations;
  afterConv.append_range(Fusion::Operators{"BatchNormalization", "Mul", "HardSwish"});
  const Fusion::Operators inGelu{"Div", "Mul", "Pow", "Add", "Cast"};
  const Fusion::Operators inNorm{"Add", "Sub", "Pow", "Mul", "ReduceMean", "Cast"};
  Fusion::Operators inEmbedding = inNorm;
  inEmbedding.append_range(Fusion::Operators{"Gather", "Expand", "Slice"});
  const Fusion::Operators norms{"LayerNormalization", "RMSNormalization", "Sqrt"};
  // The first whose part is in the name counts.
  return {
      {"ConvTranspose", {"ConvTranspose"}, {"DequantizeLinear"}, {"QuantizeLinear"}},
      {"Conv", {"Conv"}, {"Pad", "DequantizeLinear"}, afterConv, true, true},
      {"Gemm", {"Gemm", "MatMul"}, {"Transpose", "DequantizeLinear"}, activations, true},
      {"MatMul",
       {"MatMul", "MatMulInteger"},
       {"Mul", "Div", "Transpose", "DequantizeLinear", "DynamicQuantizeLinear"},
       {"Mul", "Div", "Cast", "Add", "QuantizeLinear"}},
      {"QuickGelu", {"Sigmoid"}, {}, {"Mul"}},
      {"Gelu", {"Gelu", "Erf", "Tanh"}, inGelu, {"Add", "Mul", "Cast"}},
      {"EmbedLayerNorm", norms, inEmbedding, {"Div", "Mul", "Add", "Cast"}},
      {"LayerNorm", norms, inNorm, {"Div", "Mul", "Add", "Cast"}},
      {"Attention",
       {"Attention", "Softmax"},
       {"MatMul", "Add", "Sub", "Mul", "Div", "Transpose", "Reshape", "Split", "Where", "Cast", "Unsqueeze", "Expand"},
       {"MatMul", "Transpose", "Reshape"}},
      {"BiasSoftmax", {"Softmax"}, {"Add"}, {}},
      {"QLinear", {}, {"DequantizeLinear"}, {"Relu", "Clip", "QuantizeLinear"}},
  };
}

bool dropSuffix(std::string_view& name, std::string_view suffix) {
  if (!name.ends_with(suffix)) return false;
  name.remove_suffix(suffix.size());
  return true;
}

/// Without the "_token_12" that makes a name unique.
std::string_view withoutToken(std::string_view name) {
  std::string_view stem = name.substr(0, name.find_last_not_of("0123456789") + 1);
  return dropSuffix(stem, "_token_") ? stem : name;
}

void addClues(std::string_view name, std::vector<Clue>& clues) {
  const auto add = [&](bool isOutput) { clues.push_back({std::string(name), isOutput}); };
  add(false);
  if (dropSuffix(name, "_nchwc")) {  // named after the result that it replaces
    add(true);
    if (dropSuffix(name, "_bn") || dropSuffix(name, "_mul")) add(true);
    return;
  }
  if (dropSuffix(name, "_nhwc") || dropSuffix(name, "_quant")) add(false);
  // "matmul/MatMulScaleFusion/", once for each fusion that it went through
  for (dropSuffix(name, "/"); name.contains('/'); dropSuffix(name, "/")) {
    const std::string_view last = name.substr(name.rfind('/') + 1);
    if (!last.contains("Fusion")) break;
    name.remove_suffix(last.size() + 1);
    add(false);
  }
}

}  // namespace

const Fusion* fusionOf(std::string_view op) {
  static const std::vector<Fusion> fusions = knownFusions();
  const auto found = std::ranges::find_if(fusions, [&](const Fusion& fusion) { return op.contains(fusion.part); });
  return found == fusions.end() ? nullptr : &*found;
}

bool isAuxiliary(std::string_view op) {
  static constexpr auto standard =
      std::to_array<std::string_view>({"Transpose", "Reshape", "Cast", "Squeeze", "Unsqueeze"});
  return op.starts_with("Reorder") || op.starts_with("Memcpy") || std::ranges::contains(standard, op);
}

const Fusion::Operators& expandedOperators() {
  static const Fusion::Operators operators{"HardSwish",
                                           "Mish",
                                           "Swish",
                                           "CastLike",
                                           "GroupNormalization",
                                           "CenterCropPad",
                                           "SequenceMap",
                                           "Bernoulli",
                                           "SoftmaxCrossEntropyLoss",
                                           "NegativeLogLikelihoodLoss"};
  return operators;
}

bool mayBeFromExpansion(std::string_view name, std::string_view op) {
  if (name.starts_with("_inlfunc_")) return true;
  return name.starts_with(op) && name.substr(op.size()).starts_with('_') &&
         name.find_first_not_of("0123456789", op.size() + 1) == std::string_view::npos;
}

std::vector<Clue> cluesIn(std::string_view name) {
  constexpr std::size_t mostClues = 64;
  std::vector<Clue> clues;
  name = withoutToken(name);
  if (name.starts_with("fused ")) name.remove_prefix(name.find(' ') + 1);
  addClues(name, clues);
  if (name.starts_with("_inlfunc_") || name.starts_with("_if_")) {  // a prefix of unknown length, from inlining
    for (std::size_t at = name.find('_', 1); at != std::string_view::npos && clues.size() < mostClues;
         at = name.find('_', at + 1)) {
      addClues(name.substr(at + 1), clues);
    }
  }
  return clues;
}

}  // namespace fusescope::ort
