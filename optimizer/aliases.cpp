// Other tools' names for options appear only here and in importers/.

#include "optimizer/aliases.h"

#include <algorithm>
#include <array>
#include <ranges>

#include "model/error.h"
#include "model/near_names.h"
#include "model/system/files.h"
#include "optimizer/fusion/switch_file.h"
#include "optimizer/fusion/switches.h"
#include "optimizer/importers/image_operators.h"
#include "optimizer/importers/memory_aliases.h"
#include "optimizer/importers/names.h"
#include "optimizer/importers/passed_aliases.h"
#include "optimizer/importers/precision_aliases.h"
#include "optimizer/importers/tuning_aliases.h"
#include "optimizer/input_options.h"
#include "optimizer/option_values.h"

namespace fusescope {
namespace {

/// Each group has a size for each of `dimensions`, or else for each open dimension in turn.
void importProfiles(Recipe& recipe, const std::vector<std::string_view>& groups,
                    std::span<const char* const> dimensions) {
  if (groups.size() < 2 || groups.size() > mostShapeProfiles)
    throw badInput("it takes 2 to {} profiles", mostShapeProfiles);
  std::vector<ShapeProfile> profiles;
  for (const std::string_view group : groups) {
    const std::vector<std::string_view> sizes = spelling::partsOf(group, ',');
    const std::size_t wanted = !dimensions.empty() ? dimensions.size() : spelling::partsOf(groups[0], ',').size();
    if (sizes.size() != wanted || sizes.empty()) throw badInput("'{}' does not have {} sizes", group, wanted);
    ShapeProfile profile;
    for (const std::string_view size : sizes) {
      profile.emplace_back(dimensions.empty() ? "" : dimensions[profile.size()],
                           spelling::integerFrom(size, 1, INT32_MAX));
    }
    if (std::ranges::contains(profiles, profile)) throw badInput("'{}' is there twice", group);
    profiles.push_back(std::move(profile));
  }
  const std::vector<ShapeProfile>& earlier = recipe.shaping.profiles;
  if (!earlier.empty() && earlier[0][0].first != profiles[0][0].first) {
    throw badInput("there are shape profiles already; the options that give them exclude one another");
  }
  recipe.shaping.profiles = std::move(profiles);
}

void importBatchSizes(Recipe& recipe, std::string_view text) {
  importProfiles(recipe, spelling::partsOf(text, ','), std::array{"*:N"});
}

void importImageSizes(Recipe& recipe, std::string_view text) {
  importProfiles(recipe, spelling::partsOf(text, ';'), std::array{"*:H", "*:W"});
}

void importSizeGroups(Recipe& recipe, std::string_view text) {
  importProfiles(recipe, spelling::partsOf(text, ';'), {});
}

void importVariableDimensions(Recipe& recipe, std::string_view text) {
  Option::Items items;
  for (const std::string_view part : spelling::partsOf(text, ',')) {
    const bool isSize = part.find_first_not_of("0123456789") == std::string_view::npos;
    items.emplace_back(isSize ? part : spelling::flagFrom(part) ? "open" : "fixed");
  }
  findOption("fix-dims")->assign(recipe, items);
}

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

std::string onnxNameOf(std::string_view op) {
  const std::vector<std::string> operators = importing::operatorsFor(op);
  return operators.empty() ? std::string(op) : operators.front();
}

/// A file with `TypeInModel:TypeToUse` on each line, or one such line itself.
void importOperatorNames(Recipe& recipe, std::string_view source) {
  std::error_code ignored;
  const bool isLine = source.contains(':') && !source.contains('/') && !std::filesystem::exists(source, ignored);
  const std::string whole = isLine ? std::string(source) : readFile(source);
  const std::string_view text = std::string_view(whole).substr(whole.starts_with("\xef\xbb\xbf") ? 3 : 0);
  if (text.contains('\0')) throw badInput("'{}' is not UTF-8 text", source);
  std::map<std::string, std::string> operators;
  for (int number = 0; const auto part : std::views::split(text, text.contains('\n') ? '\n' : '\r')) {
    ++number;
    const std::string_view line = spelling::trimmed(std::string_view(part).substr(0, std::string_view(part).find('#')));
    if (line.empty()) continue;
    const std::size_t colon = line.find(':');
    if (colon == 0 || colon >= line.size() - 1) {
      throw badInput("line {} of '{}' is not an operator, a colon and the one to use", number, source);
    }
    operators[std::string(spelling::trimmed(line.substr(0, colon)))] =
        onnxNameOf(spelling::trimmed(line.substr(colon + 1)));
  }
  if (operators.empty()) throw badInput("'{}' names no operator", source);
  recipe.edits.operators.merge(operators);
}

/// ATC's passes, and the switches of ours that do their work.
constexpr auto passes = std::to_array<std::pair<std::string_view, std::string_view>>({
    {"ConvBatchnormFusionPass", "batch-norm"},
    {"MatMulBiasAddFusionPass", "gemm"},
    {"BiasaddConvFusionPass", "bias"},
    {"ConvScaleFusionPass", "scale"},
    {"PadConv2dFusionPass", "pads"},
    {"SameInputConv2dPass", "sibling-convs"},
    {"TransposeReshapeFusionPass", "transposes"},
    {"ReshapeTransposeFusionPass", "reshapes"},
    {"CastCastFusionPass", "casts"},
    {"ZConcatv2dFusionPass", "concats"},
    {"ZConcatExt2FusionPass", "concats"},
    {"SoftmaxFusionPass", "softmax"},
    {"GroupNormFusionPass", "group-norm"},
    {"LayerNormONNXFusionPass", "layer-norm"},
    {"LayerNormFusionPass", "layer-norm"},
    {"ScopeLayerNormPass", "layer-norm"},
    {"GeluONNXFusionPass", "gelu"},
    {"ConvConcatFusionPass", "concat-in-place"},
    {"TbeEltwiseFusionPass", "loop-nests"},
    {"AutomaticUbFusion", "loop-nests"},
    {"TbeCommonRules0FusionPass", "epilogues"},
    {"TbeConv2DAddMulQuantPass", "epilogues"},
    {"TbeMatmulElemwiseFusionPass", "epilogues"},
});

void importSwitchFile(const Import& import) {
  import.warnings.append_range(readSwitchFile(import.recipe, import.value));
}

void importPasses(const Import& import) {
  for (const std::string_view pass : spelling::partsOf(import.value, ',')) {
    const std::vector<std::string_view> names = switchesForPass(pass);
    if (names.empty())
      import.warn("'{}' stands for no fusion of ours, so it is ignored{}", pass, suggestion(pass, passNames()));
    for (const std::string_view name : names) {
      import.recipe.fusionOff.erase(std::string(name));
      import.recipe.fusionOn.emplace(name);
    }
  }
}

void importSwitch(Recipe& recipe, std::string_view name, std::string_view text) {
  recipe = withSwitches(recipe, {&name, 1}, spelling::flagFrom(text));
}

}  // namespace

std::vector<std::string_view> switchesForPass(std::string_view pass) {
  const std::string wanted = spelling::normalized(pass);
  if (const FusionSwitch* own = findSwitch(wanted)) return {own->name};
  std::vector<std::string_view> names;
  for (const auto& [theirs, ours] : passes) {
    if (spelling::normalized(theirs) == wanted) names.push_back(ours);
  }
  return names;
}

std::string_view passForSwitch(std::string_view name) {
  const auto* found = std::ranges::find(passes, name, [](const auto& pass) { return pass.second; });
  return found == passes.end() ? name : found->first;
}

std::vector<std::string_view> passNames() {
  std::vector<std::string_view> names(std::from_range, passes | std::views::keys);
  for (const FusionSwitch& each : fusionSwitches()) names.push_back(each.name);
  return names;
}

std::span<const Alias> aliases() {
  constexpr std::pair<std::string_view, std::string_view> solFolder{"debug-dir", ".sol/debug"};
  static const std::vector<Alias> general{
      {"ATC",
       "dynamic_batch_size",
       "1,4",
       {{"shape-profiles", "*:N=1"}, {"shape-profiles", "*:N=4"}},
       importBatchSizes},
      {"ATC",
       "dynamic_image_size",
       "240,320;480,640",
       {{"shape-profiles", "*:H=240,*:W=320"}, {"shape-profiles", "*:H=480,*:W=640"}},
       importImageSizes},
      {"ATC", "dynamic_dims", "1,32;4,64", {{"shape-profiles", "1,32"}, {"shape-profiles", "4,64"}}, importSizeGroups},
      {"ATC", "op_name_map", "MyNorm:LayerNorm", {{"map-op", "MyNorm=LayerNormalization"}}, importOperatorNames},
      {"ATC", "host_env_os", "linux", {}},
      {"ATC", "host_env_cpu", "x86_64", {{"architecture", "x86_64"}}},
      {"ATC", "host_env_cpu", "aarch64", {{"architecture", "aarch64"}}},
      {"ATC", "framework", "5", {}, requireOnnx},
      {"SOL",
       "vdims",
       "true,false,8",
       {{"fix-dims", "open"}, {"fix-dims", "fixed"}, {"fix-dims", "8"}},
       importVariableDimensions},
      {"ATC", "fusion_switch_file", "FILE", {{"fusion-off", "NAME"}, {"fusion-on", "NAME"}}, nullptr, importSwitchFile},
      {"ATC",
       "enable_scope_fusion_passes",
       "approximate-gelu",
       {{"fusion-on", "approximate-gelu"}},
       nullptr,
       importPasses},
      {"SOL",
       "compiler::remove_unused_params",
       "false",
       {{"fusion-off", "unused-weights"}},
       [](Recipe& recipe, std::string_view text) { importSwitch(recipe, "unused-weights", text); }},
      {"SOL",
       "conv::sampling",
       "true",
       {{"fusion-on", "conv-sampling"}},
       [](Recipe& recipe, std::string_view text) { importSwitch(recipe, "conv-sampling", text); }},
      {"SOL", "onnx::debug", "true", {{"dump", "original"}, solFolder}},
      {"SOL", "compiler::debug_graph", "true", {{"dump", "optimized"}, solFolder}},
      {"SOL", "compiler::debug_text", "true", {{"dump", "schedule"}, solFolder}},
      {"SOL", "compiler::debug_memory_consumption", "true", {{"dump", "memory"}, solFolder}},
      {"SOL", "dfp::debug", "true", {{"dump", "dfp"}, solFolder}},
      {"SOL", "dfp::debug_details", "true", {{"dump", "dfp-details"}, solFolder}},
      {"SOL", "compiler::profile", "true", {{"cluster-times", "true"}}},
      {"SOL", "compiler::debug", "true", {{"debug-symbols", "true"}, {"checks", "true"}}},
      {"SOL", "jit::debug", "true", {{"debug-symbols", "true"}, {"checks", "true"}}},
      {"SOL", "reporting", "true", {{"dump", "reports"}}},
      {"ATC", "op_debug_level", "0", {}},
      {"ATC", "op_debug_level", "1", {{"dump", "kernels"}}},
      {"ATC", "op_debug_level", "2", {{"dump", "kernels"}, {"debug-symbols", "true"}, {"unoptimized-kernels", "true"}}},
      {"ATC", "op_debug_level", "3", {{"dump", "reports"}}},
      {"ATC", "op_debug_level", "4", {{"dump", "reports"}, {"dump", "kernels"}, {"dump", "schedule"}}},
      {"ATC", "log", "null", {{"log", "error"}}},
      {"Fusescope",
       "ships-on",
       "onnxruntime",
       {{"backend", "onnxruntime"}},
       [](Recipe& recipe, std::string_view text) { setOption(recipe, "backend", text); }},
  };
  static const std::vector<Alias> all = [] {
    std::vector<Alias> rows = general;
    rows.append_range(precisionAliases());
    rows.append_range(tuningAliases());
    rows.append_range(memoryAliases());
    rows.append_range(passedAliases());
    // After those that change the inputs.
    rows.push_back(
        {"ATC", "insert_op_conf", "FILE", {{"preprocess", "INPUT=STEPS"}}, nullptr, importing::insertImageOperators});
    return rows;
  }();
  return all;
}

}  // namespace fusescope
