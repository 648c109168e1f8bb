#include "optimizer/fusion/options.h"

#include <array>

#include "model/text.h"
#include "optimizer/fusion/switches.h"
#include "optimizer/option_values.h"

namespace fusescope {
namespace {

std::vector<std::string_view> switchNames(std::vector<std::string_view> names = {}) {
  for (const FusionSwitch& each : fusionSwitches()) names.push_back(each.name);
  return names;
}

}  // namespace

std::vector<Option> fusionOptions() {
  using namespace spelling;  // NOLINT(google-build-using-namespace): the table reads better without the prefix
  using enum Option::Type;
  static constexpr auto boundaryKinds = std::to_array<std::string_view>({"split", "join"});
  return {
      {.name = "fusion-off",
       .group = "Fusion",
       .type = List,
       .placeholder = "NAME,...",
       .help = "Switches off these rewrites and clustering rules.",
       .choices = switchNames({"all"}),
       .get = [](const Recipe& r) { return Items(r.fusionOff.begin(), r.fusionOff.end()); },
       .set = [](Recipe& r, const Items& items) { r.fusionOff = {items.begin(), items.end()}; }},
      {.name = "fusion-on",
       .group = "Fusion",
       .type = List,
       .placeholder = "NAME,...",
       .help = "Switches on patterns that start off or that exports leave out, and spares them from `all`.",
       .choices = switchNames(),
       .get = [](const Recipe& r) { return Items(r.fusionOn.begin(), r.fusionOn.end()); },
       .set = [](Recipe& r, const Items& items) { r.fusionOn = {items.begin(), items.end()}; }},
      {.name = "fusion-off-at",
       .group = "Fusion",
       .type = List,
       .placeholder = "NAME@NODE;...",
       .help = "Switches a pattern, or all, off at a node, by its name or index, or in a block: `gelu@/layer.0/*`.",
       .separator = ';',
       .get = [](const Recipe& r) { return itemsOf(r.fusionOffAt); },
       .set = [](Recipe& r, const Items& items) { r.fusionOffAt = nodeChoicesFrom(items, switchNames({"all"})); }},
      {.name = "boundary",
       .group = "Fusion",
       .type = List,
       .placeholder = "split@NODE;join@NODE;...",
       .help = "Ends a cluster after a node, or carries it on there even if that seems not to pay.",
       .separator = ';',
       .isOursAlone = true,
       .get = [](const Recipe& r) { return itemsOf(r.boundaries); },
       .set = [](Recipe& r, const Items& items) { r.boundaries = nodeChoicesFrom(items, boundaryKinds); }},
      {.name = "opset",
       .group = "Export",
       .type = Integer,
       .placeholder = "N",
       .help = "The newest opset that an export may move to; 0 keeps the model's own.",
       .get = [](const Recipe& r) { return Items{std::to_string(r.opset)}; },
       .set = [](Recipe& r, const Items& items) { r.opset = static_cast<int>(integerFrom(items[0], 0, 99)); }},
      {.name = "target",
       .group = "Export",
       .placeholder = "NAME",
       .help = "What an export is for: any runtime, ONNX Runtime with its own operators, or TensorRT's symmetric int8.",
       .choices = {"standard", "onnxruntime", "tensorrt"},
       .get = [](const Recipe& r) { return Items{r.target}; },
       .set = [](Recipe& r, const Items& items) { r.target = items[0]; }},
      {.name = "tolerance",
       .group = "Export",
       .placeholder = "ERROR",
       .help = "By how much an output may differ from the original's, as a share of its largest value.",
       .get = [](const Recipe& r) { return Items{formatted("{}", r.tolerance)}; },
       .set = [](Recipe& r, const Items& items) { r.tolerance = amountFrom(items[0]); }},
  };
}

}  // namespace fusescope
