#include "optimizer/importers/tuning_aliases.h"

#include <nlohmann/json.hpp>

#include <algorithm>
#include <array>
#include <ranges>

#include "model/near_names.h"
#include "optimizer/importers/names.h"
#include "optimizer/importers/option_file.h"
#include "optimizer/input_options.h"
#include "optimizer/json_text.h"
#include "optimizer/option_values.h"
#include "optimizer/precision/retyping.h"
#include "optimizer/rewrite/rewrite.h"
#include "optimizer/tuning/options.h"

namespace fusescope {
namespace {

/// The value goes to an option of ours, unless that was given too.
void passOn(const Import& import, std::string_view option, std::string_view value) {
  Recipe unused;
  findOption(option)->assign(import.valueOf(option) ? unused : import.recipe, {std::string(value)});
}

/// For a row that is only another name for the option in its effects.
void importAsOurs(const Import& import) {
  const std::span all = aliases();
  const auto row = std::ranges::find(all, spelling::normalized(import.name),
                                     [](const Alias& alias) { return spelling::normalized(alias.name); });
  passOn(import, row->effects.front().first, import.value);
}

void importJobType(const Import& import) {
  constexpr auto jobs = std::to_array<std::string_view>({"1", "2"});
  auto& kinds = import.recipe.tuning.kinds;
  // A recipe that job 1 wrote holds its kinds, and is where job 2 starts from.
  if (!import.valueOf("tune-kinds")) kinds.clear();
  const std::vector<std::string_view> wanted = spelling::partsOf(import.value, ',');
  if (wanted.empty()) throw badInput("it takes 1 or 2");
  for (const std::string_view job : wanted) {
    if (spelling::choiceFrom(job, jobs) == "1") {
      kinds.insert({"boundary", "tile"});
      passOn(import, "tune-uneven", "false");
    } else {
      kinds.insert({"implementation", "blocking"});
    }
  }
}

void importLayoutSearch(const Import& import) {
  auto& kinds = import.recipe.tuning.kinds;
  if (spelling::flagFrom(import.value)) {
    if (kinds.empty()) kinds = {"implementation", "blocking"};  // it belongs to job 2
    kinds.emplace("layout");
    return;
  }
  if (kinds.empty()) kinds = {knobKindNames().begin(), knobKindNames().end()};
  if (kinds.size() > 1) kinds.erase("layout");
}

void importSearchLevel(const Import& import) {
  constexpr auto levels = std::to_array<std::string_view>({"o1", "o2"});
  const std::string level = spelling::normalized(import.value);
  if (!std::ranges::contains(levels, level)) throw badInput("'{}' is neither O1 nor O2", import.value);
  passOn(import, "tune-thorough", level == levels[0] ? "true" : "false");
}

/// Empty if we have nothing like it.
std::string_view implementationForLibrary(std::string_view backend) {
  constexpr auto libraries = std::to_array<std::pair<std::string_view, std::string_view>>(
      {{"dnnl", "onednn"}, {"mkl", "onednn"}, {"dnn", "onednn"}, {"ispc", "generated"}, {"dfp", "generated"}});
  if (backend.starts_with("dnn::") || backend.starts_with("dfp::")) backend.remove_prefix(5);
  for (const auto& [theirs, ours] : libraries) {
    if (backend == theirs) return ours;
  }
  const auto own = std::ranges::find(implementationNames(), backend);
  return own == implementationNames().end() ? "" : *own;
}

std::vector<std::string> operatorsForLayer(std::string_view layer, const Import& import) {
  if (layer == "linear" || layer == "gemm" || layer == "matmul") return {"Gemm", "MatMul"};
  if (layer == "deconv") return {"ConvTranspose"};
  if (layer == "rnn") return {"RNN", "GRU", "LSTM"};
  return importing::operatorsFor(layer, import);
}

/// The name is `heuristic::BACKEND::LAYER::PASS`, and the back end may have `::` in it.
void importRank(const Import& import) {
  constexpr auto passes = std::to_array<std::string_view>({"inf", "fwd", "bwd", "fil"});
  const std::string name = spelling::normalized(import.name);
  std::string_view backend = std::string_view(name).substr(name.find("::") + 2);
  const auto takeLast = [&] {
    const std::size_t colons = backend.rfind("::");
    if (colons == std::string_view::npos) throw badInput("it is not of the form heuristic::BACKEND::LAYER::inf");
    return std::exchange(backend, backend.substr(0, colons)).substr(colons + 2);
  };
  const std::string_view lastPart = takeLast();
  const std::string_view layer = takeLast();
  const std::int64_t rank = spelling::integerFrom(import.value, INT32_MIN, INT32_MAX);
  const std::string pass = spelling::choiceFrom(lastPart, passes);
  const std::string_view implementation = implementationForLibrary(backend);
  if (implementation.empty()) {
    import.warn("'{}' stands for no implementation of ours, so it is ignored{}", backend,
                suggestion(backend, implementationNames()));
    return;
  }
  const Option& ranks = *findOption("ranks");
  Option::Items items = ranks.get(import.recipe);
  for (const std::string& op : operatorsForLayer(layer, import))
    items.push_back(formatted("{}:{}{}={}", implementation, op, pass == passes[0] ? "" : ":" + pass, rank));
  ranks.assign(import.recipe, items);
}

/// A profile also shows the names of nodes that rewrites have made.
importing::ChoicesByPath nodesToTune(const std::vector<std::string>& names, const Import& import) {
  importing::ChoicesByPath chosen;
  if (names.empty()) return chosen;
  const importing::NodeNames original(import.model());
  std::optional<importing::NodeNames> rewritten;
  for (const std::string& name : names) {
    std::vector<NodePath> paths = original.find(name);
    if (paths.empty()) {
      if (!rewritten) rewritten.emplace(rewrite(import.model(), withoutPrecision(import.recipe)).model);
      paths = rewritten->find(name);
    }
    if (paths.empty()) throw badInput("{}", original.lackOf(name));
    for (const NodePath& path : paths) chosen[path] = tunedNodeMark;
  }
  return chosen;
}

void importOperatorsToTune(const Import& import) {
  importing::readText(import.file(), [&](std::string_view text) {
    constexpr auto keys = std::to_array<std::string_view>({"tune-ops-name", "tune-ops-type"});
    const auto malformed = [] {
      return badInput(R"(it is not of the form {{"tune_ops_name": ["conv1"], "tune_ops_type": ["Conv2D"]}})");
    };
    const nlohmann::ordered_json whole = parsedJson(text);
    if (!whole.is_object()) throw malformed();
    std::vector<std::string> names;
    std::vector<std::string> types;
    for (const auto& [key, entries] : whole.items()) {
      const bool areNames = spelling::choiceFrom(key, keys) == keys[0];
      for (const auto& entry : entries) {
        if (!entry.is_string()) throw malformed();
        if (areNames) {
          names.push_back(entry.get<std::string>());
        } else {
          types.append_range(importing::operatorsFor(entry.get<std::string>(), import));
        }
      }
    }
    if (names.empty() && types.empty()) throw badInput("it names no node, and no type of operator that ONNX has");
    import.recipe.tuning.types.insert_range(types);
    importing::adopt(import.recipe.tuning.nodes, nodesToTune(names, import), import);
  });
}

}  // namespace

std::vector<Alias> tuningAliases() {
  std::vector<Alias> all;
  const auto add = [&](std::string_view tool, std::string_view name, std::string_view value, Alias::Effects effects,
                       void (*importer)(const Import&)) {
    all.push_back({.tool = tool, .name = name, .value = value, .effects = std::move(effects), .importSome = importer});
  };
  add("AOE", "job_type", "1", {{"tune-kinds", "boundary"}, {"tune-kinds", "tile"}, {"tune-uneven", "false"}},
      importJobType);
  add("AOE", "job_type", "2", {{"tune-kinds", "implementation"}, {"tune-kinds", "blocking"}}, importJobType);
  add("AOE", "Fnonhomo_split", "true", {{"tune-uneven", "true"}}, importAsOurs);
  add("AOE", "Fop_format", "true", {{"tune-kinds", "layout"}}, importLayoutSearch);
  add("AOE", "tune_optimization_level", "O1", {{"tune-thorough", "true"}}, importSearchLevel);
  add("AOE", "Fdeeper_opat", "true", {{"tune-thorough", "true"}}, nullptr);
  add("AOE", "tune_ops_file", "FILE", {{"tune-nodes", "NODE"}, {"tune-types", "TYPE"}}, importOperatorsToTune);
  add("AOE", "singleop", "FILE", {},
      [](const Import& /*import*/) { throw badInput("it stands in the place of a command's MODEL"); });
  all.back().isModel = true;
  add("ATC", "enable_small_channel", "0", {{"small-channels", "false"}}, importAsOurs);
  add("AOE", "aicore_num", "4", {{"threads", "4"}}, importAsOurs);
  add("AOE", "virtual_type", "1", {{"tune-fewer-threads", "true"}}, importAsOurs);
  add("SOL", "autotuning::max_runs", "20", {{"tune-max-runs", "20"}}, importAsOurs);
  add("SOL", "autotuning::not_improved", "3", {{"tune-patience", "3"}}, importAsOurs);
  add("SOL", "autotuning::allow_lower_precision_training", "true", {{"narrow-training", "true"}}, importAsOurs);
  add("SOL", "tvmc::tune", "true", {{"tune-first", "true"}}, importAsOurs);
  add("SOL", "heuristic::dnnl::conv::inf", "1", {{"ranks", "onednn:Conv=1"}}, importRank);
  all.back().family = "heuristic::";
  add("SOL", "compiler::performance_warning", "true", {{"advice", "true"}}, importAsOurs);
  return all;
}

}  // namespace fusescope
