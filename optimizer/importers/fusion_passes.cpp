#include "optimizer/importers/fusion_passes.h"

#include <algorithm>
#include <array>
#include <ranges>

#include "model/near_names.h"
#include "optimizer/fusion/switches.h"
#include "optimizer/input_options.h"
#include "optimizer/option_values.h"

namespace fusescope {
namespace {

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

}  // namespace fusescope
