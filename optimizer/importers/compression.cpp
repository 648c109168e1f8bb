// Quantization: compress_weight_conf and compression_optimize_conf.
#include <algorithm>
#include <array>
#include <ranges>

#include "model/text_file.h"
#include "optimizer/importers/names.h"
#include "optimizer/importers/option_file.h"
#include "optimizer/importers/precision.h"
#include "optimizer/input_options.h"
#include "optimizer/node_choices.h"
#include "optimizer/option_values.h"
#include "optimizer/options.h"

namespace fusescope::importing {
namespace {

using Entries = std::map<std::string, std::string, std::less<>>;

/// The file's `key: value` lines by their normalized keys. `calibration` is one, and those in its braces are others.
Entries compressionEntriesIn(std::string_view text) {
  constexpr auto keys = std::to_array<std::string_view>(
      {"enable-first-layer-quantization", "calibration", "input-data-dir", "input-shape", "infer-soc", "config-file",
       "infer-device-id", "infer-aicore-num", "infer-ip", "infer-port", "log"});
  Entries entries;
  int depth = 0;
  forEachLine(text, [&](std::string_view line) {
    if (line.starts_with('#')) return;
    if (line.ends_with('{') || line.ends_with('}')) {
      depth += line.ends_with('{') ? 1 : -1;
      line = spelling::trimmed(line.substr(0, line.size() - 1));
    }
    if (line.empty()) return;
    const std::size_t colon = line.find(':');
    if (colon == std::string_view::npos) throw badInput("it is not a key, a colon and a value");
    std::string_view value = spelling::trimmed(line.substr(colon + 1));
    if (value.size() > 1 && value.starts_with('"') && value.ends_with('"')) value = value.substr(1, value.size() - 2);
    entries[spelling::choiceFrom(line.substr(0, colon), keys)] = value;
  });
  if (depth != 0) throw badInput("its braces do not match");
  return entries;
}

const std::string& requiredEntry(const Entries& entries, std::string_view key) {
  const auto found = entries.find(spelling::normalized(key));
  if (found == entries.end() || found->second.empty()) throw badInput("the calibration has no {}", key);
  return found->second;
}

/// A relative path starts at the working folder, as it does for ATC, or failing that at the file that has it.
std::filesystem::path calibrationFileAt(const std::filesystem::path& path, const Import& import) {
  std::error_code unreadable;
  for (const std::filesystem::path& place : {path, std::filesystem::path(import.value).parent_path() / path}) {
    if (std::filesystem::exists(place, unreadable)) return std::filesystem::absolute(place).lexically_normal();
  }
  import.warn("there is no '{}' to calibrate on, neither here nor beside '{}'", path.string(), import.value);
  return std::filesystem::absolute(path).lexically_normal();
}

/// "ids=/data/ids.bin:8,64" for each input.
std::vector<std::string> calibrationSourcesIn(const Entries& entries, const Import& import) {
  const std::vector<std::string_view> files = spelling::partsOf(requiredEntry(entries, "input_data_dir"), ',');
  const std::vector<std::string_view> shapes = spelling::partsOf(requiredEntry(entries, "input_shape"), ';');
  requiredEntry(entries, "infer_soc");
  if (files.size() != shapes.size())
    throw badInput("input_data_dir has {} files, and input_shape has {} inputs", files.size(), shapes.size());

  std::vector<std::string> sources;
  for (const auto& [file, shape] : std::views::zip(files, shapes)) {
    Recipe parsed;
    setOption(parsed, "input-shape", shape);
    if (parsed.inputShapes.empty()) throw badInput("'{}' leaves a size open, so it does not describe a file", shape);
    const auto& [input, extents] = *parsed.inputShapes.begin();
    const std::string sizes = joined(extents, ",", [](std::int64_t size) { return std::to_string(size); });
    sources.push_back(
        formatted("{}={}{}{}", input, calibrationFileAt(file, import).string(), sizes.empty() ? "" : ":", sizes));
  }
  return sources;
}

/// Beside a mode of 16 bits, only convolutions and products become int8. What is kept from that mode is spared too.
void quantizeMatrixOperators(const Import& import) {
  Precisions& precisions = import.recipe.precisions;
  for (const char* op : {"Conv", "Gemm", "MatMul"}) {
    if (!precisions.keptTypes.contains(op)) precisions.types.byType.try_emplace(op, "int8");
  }
  if (precisions.keptNodes.empty()) return;
  import.recipe = withNodesLocated(import.recipe, import.model());
  for (const auto& kept : precisions.keptNodes) {
    if (!std::ranges::contains(precisions.types.byNode | std::views::values, kept.second))
      precisions.types.byNode.insert(kept);
  }
}

void compressWeights(const Import& import, std::string_view precision) {
  constexpr std::string_view blanks = " \t\r\n";
  if (import.recipe.precisions.sparsity) throw badInput("it cannot be combined with sparsity");
  const NodeNames nodes(import.model());
  ChoicesByPath chosen;
  readText(import.file(), [&](std::string_view whole) {
    const std::string_view text = spelling::trimmed(whole);
    const std::string_view list = text.substr(0, text.find_first_of(blanks));
    if (list.size() < text.size()) {
      const std::string_view rest = spelling::trimmed(text.substr(list.size()));
      import.warn("{}: line {}: the list ends at the first whitespace, so all from '{}' on is ignored", import.value,
                  lineNumberAt(whole, rest.data() - whole.data()), rest.substr(0, rest.find_first_of(blanks)));
    }
    if (list.empty()) import.warn("'{}' names no node", import.value);
    for (const std::string_view name : spelling::partsOf(list, ';')) {
      const std::vector<NodePath> paths = nodes.find(name);
      if (paths.empty()) import.warn("{}", nodes.lackOf(name));
      for (const NodePath& path : paths) chosen[path] = precision;
    }
  });
  adopt(import.recipe.precisions.types.byNode, chosen, import);
}

}  // namespace

void compressWeightsToInt8(const Import& import) { compressWeights(import, "int8-weights"); }

void compressWeightsToInt4(const Import& import) { compressWeights(import, "int4-weights"); }

void calibrateCompression(const Import& import) {
  Precisions& precisions = import.recipe.precisions;
  readText(import.file(), [&](std::string_view text) {
    const Entries entries = compressionEntriesIn(text);
    // It has no more to do: quantizing an input always joins whatever comes before it.
    if (const auto first = entries.find("enable-first-layer-quantization"); first != entries.end())
      spelling::flagFrom(first->second);
    if (entries.contains("config-file")) import.warn("config_file is ignored; choose layers with keep_dtype");
    if (!entries.contains("calibration")) {
      import.warn("'{}' has no calibration, so nothing is quantized", import.value);
      return;
    }
    precisions.calibration.sources = calibrationSourcesIn(entries, import);
    precisions.scales = "static";
    if (precisions.types.all == "fp16" || precisions.types.all == "bf16") {
      quantizeMatrixOperators(import);
    } else {
      precisions.types.all = "int8";
    }
  });
}

}  // namespace fusescope::importing
