#include "optimizer/importers/precision_aliases.h"

#include <algorithm>
#include <array>
#include <ranges>

#include "optimizer/importers/precision.h"
#include "optimizer/option_values.h"

namespace fusescope {
namespace {

struct PrecisionMode {
  std::string_view name;
  std::string_view secondName;  ///< as precision_mode_v2 has it, if it does
  std::string_view precision;
  std::string_view scope = "all";
};

constexpr auto precisionModes = std::to_array<PrecisionMode>({
    {"force_fp16", "fp16", "fp16"},
    // ATC's first choice is a product from fp16 into fp32. ONNX has none, which leaves its second: all in fp32.
    {"force_fp32", "", "fp32"},
    {"cube_fp16in_fp32out", "cube_fp16in_fp32out", "fp32"},
    {"must_keep_origin_dtype", "origin", "own"},
    {"allow_fp32_to_fp16", "", "fp16", "matrix"},
    {"allow_fp32_to_bf16", "", "bf16", "matrix"},
    {"allow_mix_precision", "", "fp16", "mixed"},
    {"allow_mix_precision_fp16", "mixed_float16", "fp16", "mixed"},
    {"allow_mix_precision_bf16", "mixed_bfloat16", "bf16", "mixed"},
});

/// Each is an option, or an option with `=` and one of its values.
constexpr auto exclusions = std::to_array<std::pair<std::string_view, std::string_view>>({
    {"precision_mode", "precision_mode_v2"},
    {"precision_mode", "precision"},
    {"precision_mode_v2", "precision"},
    {"compression_optimize_conf", "precision_mode=force_fp32"},
    {"compression_optimize_conf", "precision_mode=must_keep_origin_dtype"},
    {"compression_optimize_conf", "precision_mode_v2=origin"},
    {"compression_optimize_conf", "op_select_implmode=high_precision"},
    {"compression_optimize_conf", "op_select_implmode=high_precision_for_all"},
});

}  // namespace

std::vector<Alias> precisionAliases() {
  std::vector<Alias> all;
  for (const bool isSecond : {false, true}) {
    for (const PrecisionMode& mode : precisionModes) {
      if (isSecond && mode.secondName.empty()) continue;
      all.push_back({.tool = "ATC",
                     .name = isSecond ? "precision_mode_v2" : "precision_mode",
                     .value = isSecond ? mode.secondName : mode.name,
                     .effects = {{"precision", mode.precision}, {"precision-scope", mode.scope}},
                     .overrides = true});
    }
  }
  const auto add = [&](std::string_view name, std::string_view value, Alias::Effects effects,
                       void (*importer)(const Import&)) {
    all.push_back({.tool = "ATC", .name = name, .value = value, .effects = std::move(effects), .importSome = importer});
  };
  add("modify_mixlist", "FILE", {{"mix", "TYPE=keep"}}, importing::modifyMixList);
  add("keep_dtype", "FILE", {{"keep-precision-at", "NODE"}, {"keep-precision-of", "TYPE"}}, importing::keepTypes);
  add("compression_optimize_conf", "FILE",
      {{"precision", "int8"}, {"scales", "static"}, {"calibration-inputs", "INPUT=PATH:SIZES"}},
      importing::calibrateCompression);
  add("compress_weight_conf", "FILE", {{"precision-at", "int8-weights@NODE"}}, importing::compressWeightsToInt8);
  add("compress_weight_int4_conf", "FILE", {{"precision-at", "int4-weights@NODE"}}, importing::compressWeightsToInt4);
  all.back().tool = "Fusescope";
  add("customize_dtypes", "FILE", {{"precision-at", "fp16@NODE"}, {"precision-of", "TYPE=fp16"}},
      importing::customizeTypes);
  add("input_fp16_nodes", "image;mask", {{"input-types", "image=float16"}, {"input-types", "mask=float16"}},
      importing::halveInputs);
  add("output_type", "FP16", {{"output-types", "*=float16"}}, importing::setOutputTypes);
  add("op_select_implmode", "high_performance", {{"math", "fast"}}, importing::selectImplementations);
  add("optypelist_for_implmode", "Erf,SoftmaxV2", {{"math-of", "Erf=fast"}, {"math-of", "Softmax=fast"}},
      importing::selectImplementations);
  add("op_precision_mode", "FILE", {{"math-at", "fast@NODE"}, {"sums-of", "TYPE=narrow"}},
      importing::readImplementations);
  return all;
}

void requireCompatible(std::span<const Setting> settings) {
  std::map<std::string, std::string> given;
  for (const auto& [name, value] : settings) given[spelling::normalized(name)] = spelling::normalized(value);
  const auto isGiven = [&](std::string_view setting) {
    const std::size_t equals = setting.find('=');
    const auto found = given.find(spelling::normalized(setting.substr(0, equals)));
    return found != given.end() &&
           (equals == std::string_view::npos || found->second == spelling::normalized(setting.substr(equals + 1)));
  };
  for (const auto& [one, other] : exclusions) {
    if (isGiven(one) && isGiven(other)) throw badInput("{} cannot be combined with {}", one, other);
  }
}

}  // namespace fusescope
