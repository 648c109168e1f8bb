// Other tools' names for options appear only here and in importers/.

#include "optimizer/aliases.h"

#include "optimizer/fusion/switch_file.h"
#include "optimizer/fusion/switches.h"
#include "optimizer/importers/foreign_models.h"
#include "optimizer/importers/fusion_passes.h"
#include "optimizer/importers/image_operators.h"
#include "optimizer/importers/memory_aliases.h"
#include "optimizer/importers/open_sizes.h"
#include "optimizer/importers/passed_aliases.h"
#include "optimizer/importers/precision_aliases.h"
#include "optimizer/importers/tuning_aliases.h"
#include "optimizer/option_values.h"

namespace fusescope {
namespace {

void importSwitchFile(const Import& import) {
  import.warnings.append_range(readSwitchFile(import.recipe, import.file()));
}

void importSwitch(Recipe& recipe, std::string_view name, std::string_view text) {
  recipe = withSwitches(recipe, {&name, 1}, spelling::flagFrom(text));
}

}  // namespace

std::span<const Alias> aliases() {
  constexpr std::pair<std::string_view, std::string_view> solFolder{"debug-dir", ".sol/debug"};
  static const std::vector<Alias> general{
      {"ATC",
       "dynamic_batch_size",
       "1,4",
       {{"shape-profiles", "*:N=1"}, {"shape-profiles", "*:N=4"}},
       importing::importBatchSizes},
      {"ATC",
       "dynamic_image_size",
       "240,320;480,640",
       {{"shape-profiles", "*:H=240,*:W=320"}, {"shape-profiles", "*:H=480,*:W=640"}},
       importing::importImageSizes},
      {"ATC",
       "dynamic_dims",
       "1,32;4,64",
       {{"shape-profiles", "1,32"}, {"shape-profiles", "4,64"}},
       importing::importSizeGroups},
      {"ATC",
       "op_name_map",
       "MyNorm:LayerNorm",
       {{"map-op", "MyNorm=LayerNormalization"}},
       nullptr,
       importing::importOperatorNames},
      {"ATC", "host_env_os", "linux", {}},
      {"ATC", "host_env_cpu", "x86_64", {{"architecture", "x86_64"}}},
      {"ATC", "host_env_cpu", "aarch64", {{"architecture", "aarch64"}}},
      {"ATC", "framework", "5", {}, importing::requireOnnx},
      {"SOL",
       "vdims",
       "true,false,8",
       {{"fix-dims", "open"}, {"fix-dims", "fixed"}, {"fix-dims", "8"}},
       importing::importVariableDimensions},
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
