#include "optimizer/options.h"

#include <algorithm>
#include <array>
#include <ranges>

#include "model/error.h"
#include "optimizer/fusion/options.h"
#include "optimizer/input_options.h"
#include "optimizer/memory/options.h"
#include "optimizer/option_values.h"
#include "optimizer/precision/budget_options.h"
#include "optimizer/precision/options.h"
#include "optimizer/remote_address.h"
#include "optimizer/shipping.h"
#include "optimizer/training/options.h"
#include "optimizer/tuning/options.h"

namespace fusescope {
namespace {

using namespace spelling;  // NOLINT(google-build-using-namespace): the table reads better without the prefix
using enum Option::Type;

constexpr auto heavyKernelNames = std::to_array<std::string_view>({"auto", "generated", "onednn"});

constexpr auto pinNames = std::to_array<std::string_view>({"cpu", "vulkan"});

template <bool Debugging::* Field>
Option debuggingFlag(std::string_view name, std::string_view help) {
  return asFlag<&Recipe::debugging, Field>(
      {.name = name, .group = "Debugging", .help = help, .isOursAlone = Field != &Debugging::clusterTimes});
}

std::vector<Option> declareOptions() {
  return {
      {.name = "backend",
       .group = "Running",
       .placeholder = "NAME",
       .help = "What runs the model: our own code on the CPU or a GPU, or ONNX Runtime on the graph that would be "
               "exported.",
       .choices = {"cpu", "vulkan", "onnxruntime"},
       .get = [](const Recipe& r) { return Items{r.running.backend}; },
       .set = [](Recipe& r, const Items& items) { r.running.backend = items[0]; }},
      {.name = "device",
       .group = "Running",
       .placeholder = "DEVICE",
       .help = "A Vulkan device from `fusescope devices`, by its number or a part of its name; by default the best.",
       .isOursAlone = true,
       .get = [](const Recipe& r) { return Items{r.running.device}; },
       .set = [](Recipe& r, const Items& items) { r.running.device = items[0]; }},
      {.name = "remote",
       .group = "Running",
       .placeholder = "[USER@]HOST[:PORT]",
       .help = "Measures on that machine, through your own ssh. A recipe's file never holds it.",
       .get = [](const Recipe& r) { return Items{r.running.remote}; },
       .set =
           [](Recipe& r, const Items& items) {
             r.running.remote = items[0].empty() ? "" : RemoteAddress::from(items[0]).text();
           }},
      {.name = "pin",
       .group = "Running",
       .type = List,
       .placeholder = "cpu@NODE;vulkan@NODE;...",
       .help = "Runs a node, or a block (`cpu@/layer.0/*`), on that device and the rest on the back end's.",
       .separator = ';',
       .isOursAlone = true,
       .get = [](const Recipe& r) { return itemsOf(r.running.pins); },
       .set = [](Recipe& r, const Items& items) { r.running.pins = nodeChoicesFrom(items, pinNames); }},
      asFlag<&Recipe::running, &Running::noFallback>(
          {.name = "no-fallback",
           .group = "Running",
           .help = "Refuses an operator that we lack, instead of running it on ONNX Runtime.",
           .isOursAlone = true}),
      {.name = "provider",
       .group = "Running",
       .type = List,
       .placeholder = "NAME[:KEY=VALUE],...",
       .help = "ONNX Runtime's execution providers, the preferred one first: tensorrt,cuda:device_id=1.",
       .get = [](const Recipe& r) { return r.running.providers; },
       .set = [](Recipe& r, const Items& items) { r.running.providers = items; }},
      {.name = "custom-ops",
       .group = "Running",
       .type = List,
       .placeholder = "LIBRARY;...",
       .help = "Libraries of custom operators for ONNX Runtime to load. A recipe's file never holds them.",
       .separator = ';',
       .get = [](const Recipe& r) { return r.running.customOps; },
       .set = [](Recipe& r, const Items& items) { r.running.customOps = items; }},
      {.name = "threads",
       .group = "Running",
       .type = Integer,
       .placeholder = "N",
       .help = "How many threads run the model; 0 uses every core.",
       .get = [](const Recipe& r) { return Items{std::to_string(r.threads)}; },
       .set = [](Recipe& r, const Items& items) { r.threads = static_cast<int>(integerFrom(items[0], 0, 1024)); }},
      {.name = "heavy-kernels",
       .group = "Running",
       .placeholder = "KIND",
       .help = "Whether convolutions and matrix products are generated code, oneDNN's, or chosen one by one.",
       .choices = {heavyKernelNames.begin(), heavyKernelNames.end()},
       .isOursAlone = true,
       .get = [](const Recipe& r) { return Items{std::string(heavyKernelNames[std::to_underlying(r.heavyKernels)])}; },
       .set =
           [](Recipe& r, const Items& items) {
             const auto place = std::ranges::find(heavyKernelNames, items[0]) - heavyKernelNames.begin();
             r.heavyKernels = static_cast<HeavyKernels>(place);
           }},
      {.name = "map-op",
       .group = "Edits",
       .type = List,
       .placeholder = "CUSTOM=STANDARD;...",
       .help = "Takes a custom operator for a standard one, in an export too: MyNorm=LayerNormalization.",
       .separator = ';',
       .get = [](const Recipe& r) { return itemsOf(r.edits.operators); },
       .set = [](Recipe& r, const Items& items) { r.edits.operators = pairsFrom(items); }},
      {.name = "keep-nodes",
       .group = "Edits",
       .type = List,
       .placeholder = "INDEX[=NAME];...",
       .help = "Cuts these nodes out as a model of their own. A name finds the node again if the model has changed.",
       .separator = ';',
       .get = [](const Recipe& r) { return itemsOf(r.edits.keptNodes); },
       .set = [](Recipe& r, const Items& items) { r.edits.keptNodes = nodesFrom(items); }},
      {.name = "out-nodes",
       .group = "Edits",
       .type = List,
       .placeholder = "NODE:0;...",
       .help = "Cuts the graph at these results, which become its outputs: a node and an index, or a tensor's name.",
       .separator = ';',
       .get = [](const Recipe& r) { return r.edits.outNodes; },
       .set = [](Recipe& r, const Items& items) { r.edits.outNodes = items; }},
      {.name = "dim",
       .group = "Edits",
       .type = List,
       .placeholder = "DIM=SIZE;...",
       .help = "Fixes a dimension (batch=1) or frees one (pixels:0=batch), in an export too.",
       .separator = ';',
       .get = [](const Recipe& r) { return itemsOf(r.edits.dimensions); },
       .set = [](Recipe& r, const Items& items) { r.edits.dimensions = pairsFrom(items); }},
      {.name = "rename",
       .group = "Edits",
       .type = List,
       .placeholder = "OLD=NEW;...",
       .help = "Renames inputs and outputs.",
       .separator = ';',
       .get = [](const Recipe& r) { return itemsOf(r.edits.renames); },
       .set = [](Recipe& r, const Items& items) { r.edits.renames = pairsFrom(items); }},
      {.name = "dump",
       .group = "Debugging",
       .type = List,
       .placeholder = "WHAT,...",
       .help = "Writes views as SVG, the schedule, the memory map, the kernels' LLVM IR, or reports with assembly.",
       .choices = {"original", "optimized", "dfp", "dfp-details", "schedule", "memory", "kernels", "reports"},
       .get = [](const Recipe& r) { return Items(r.debugging.dumps.begin(), r.debugging.dumps.end()); },
       .set = [](Recipe& r, const Items& items) { r.debugging.dumps = {items.begin(), items.end()}; }},
      {.name = "debug-dir",
       .group = "Debugging",
       .placeholder = "DIR",
       .help = "The folder for what is dumped.",
       .get = [](const Recipe& r) { return Items{r.debugging.folder}; },
       .set = [](Recipe& r, const Items& items) { r.debugging.folder = items[0]; }},
      debuggingFlag<&Debugging::clusterTimes>("cluster-times", "Has `run` print each cluster's time too."),
      debuggingFlag<&Debugging::symbols>("debug-symbols", "Lets debuggers and profilers name the generated kernels."),
      debuggingFlag<&Debugging::checks>("checks", "Has generated code check bounds and the lifetimes of buffers."),
      debuggingFlag<&Debugging::unoptimized>("unoptimized-kernels", "Compiles generated code without optimizing it."),
      {.name = "log",
       .group = "Debugging",
       .placeholder = "LEVEL",
       .help = "How much the command line says on standard error; debug lists every decision with its reason.",
       .choices = {"debug", "info", "warning", "error"},
       .get = [](const Recipe& r) { return Items{r.debugging.log}; },
       .set = [](Recipe& r, const Items& items) { r.debugging.log = items[0]; }},
  };
}

}  // namespace

std::string Option::text(const Recipe& recipe) const {
  return joined(get(recipe), {&separator, 1}, [this](const std::string& item) {
    std::string escaped;
    for (const char letter : item) {
      if (letter == separator && type == Type::List) escaped += '\\';
      escaped += letter;
    }
    return escaped;
  });
}

void Option::assign(Recipe& recipe, const Items& items) const {
  try {
    if (type != Type::List && items.size() != 1) throw badInput("it takes one value");
    Items checked;
    for (const std::string& item : items) checked.push_back(choices.empty() ? item : choiceFrom(item, choices));
    set(recipe, checked);
  } catch (const Error& error) {
    throw badInput("{}: {}", name, error.what());
  }
}

std::span<const Option> options() {
  static const std::vector<Option> all = [] {
    std::vector<Option> declared = inputOptions();
    declared.append_range(fusionOptions());
    declared.append_range(precisionOptions());
    declared.append_range(budgetOptions());
    declared.append_range(tuningOptions());
    declared.append_range(memoryOptions());
    declared.append_range(trainingOptions());
    declared.append_range(shippingOptions());
    declared.append_range(declareOptions());
    return declared;
  }();
  return all;
}

const Option* findOption(std::string_view name) {
  const auto found = std::ranges::find(options(), normalized(name), &Option::name);
  return found == options().end() ? nullptr : &*found;
}

}  // namespace fusescope
