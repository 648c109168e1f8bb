#include "optimizer/importers/passed_aliases.h"

#include <array>
#include <cctype>

#include "optimizer/input_options.h"
#include "optimizer/option_values.h"
#include "optimizer/remote_address.h"

namespace fusescope {
namespace {

/// They choose an Ascend chip, or steer the parts of its compiler that nothing here is like.
constexpr auto chipOptions = std::to_array<std::pair<std::string_view, std::string_view>>({
    {"soc_version", "Ascend310"},
    {"core_type", "AiCore"},
    {"op_compiler_cache_mode", "enable"},
    {"op_compiler_cache_dir", "DIR"},
    {"mdl_bank_path", "DIR"},
    {"op_bank_path", "DIR"},
    {"op_debug_config", "FILE"},
    {"check_report", "FILE"},
    {"display_model_info", "1"},
    {"status_check", "1"},
    {"deterministic", "1"},
    {"external_weight", "1"},
    {"atomic_clean_policy", "1"},
    {"tiling_schedule_optimize", "1"},
    {"is_input_adjust_hw_layout", "false"},
    {"is_output_adjust_hw_layout", "false"},
});

/// "op_debug_level" for "ge.opDebugLevel", and any other key as it is.
std::string optionNameOf(std::string_view key) {
  if (!spelling::normalized(key).starts_with("ge.")) return std::string(key);
  std::string name;
  for (const unsigned char letter : key.substr(key.rfind('.') + 1)) {
    if (std::isupper(letter) && !name.empty() && std::islower(static_cast<unsigned char>(name.back()))) name += '_';
    name += static_cast<char>(letter);
  }
  return name;
}

/// "k=v||k=v". A key alone is switched on. An option that is also given by itself wins.
void importList(const Import& import) {
  std::vector<Setting> settings;
  for (const std::string_view item : spelling::partsOf(import.value, '|')) {
    if (item.empty()) continue;
    const std::size_t equals = item.find('=');
    const std::string_view key = spelling::trimmed(item.substr(0, equals));
    const std::string name = optionNameOf(key);
    if (!isOptionName(name) || spelling::normalized(name).ends_with("-bypass")) {
      import.warn("{}: '{}' is no option of ours, so it is ignored", import.name, key);
    } else if (!import.valueOf(name)) {
      settings.emplace_back(
          name, equals == std::string_view::npos ? "true" : std::string(spelling::trimmed(item.substr(equals + 1))));
    }
  }
  import.warnings.append_range(setOptions(import.recipe, std::move(settings), import.modelSource));
}

/// `port` is that of ssh, and not of AOE's own daemon.
void importAddress(const Import& import) {
  std::string& remote = import.recipe.running.remote;
  const std::string* host = import.valueOf("ip");
  if (host && import.valueOf("remote")) throw badInput("give either ip or remote");
  if (!host && remote.empty()) throw badInput("it needs a machine, from ip or remote");
  RemoteAddress address = RemoteAddress::from(host ? *host : remote);
  if (const std::string* port = import.valueOf("port")) address.port = RemoteAddress::from("host:" + *port).port;
  remote = address.text();
}

void noteChipOption(const Import& import) {
  import.warn("{} is for an Ascend chip, so it is ignored; --backend and --device choose what runs the model",
              import.name);
}

void noteSpawning(const Import& import) {
  import.warn("{} has no effect: kernels are compiled in the worker, and no other compiler is started", import.name);
}

}  // namespace

std::vector<Alias> passedAliases() {
  std::vector<Alias> all{
      {"AOE", "init_bypass", "ge.debugDir=out", {{"debug-dir", "out"}}, nullptr, importList},
      {"AOE", "build_bypass", "threads=2", {{"threads", "2"}}, nullptr, importList},
      {"AOE", "ip", "192.0.2.7", {{"remote", "192.0.2.7"}}, nullptr, importAddress},
      {"AOE", "port", "2222", {{"remote", "board:2222"}}, nullptr, importAddress},
      {"SOL", "compiler::spawn", "true", {}, nullptr, noteSpawning},
  };
  for (const auto& [name, example] : chipOptions) all.push_back({"ATC", name, example, {}, nullptr, noteChipOption});
  return all;
}

}  // namespace fusescope
