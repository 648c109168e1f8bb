#include "app/cli/parser.h"

#include <CLI/CLI.hpp>

#include <algorithm>

#include "app/cli/console.h"
#include "model/error.h"
#include "model/near_names.h"
#include "model/onnx_file.h"
#include "optimizer/aliases.h"
#include "optimizer/debug_folder.h"
#include "optimizer/importers/described_operators.h"
#include "optimizer/option_values.h"

namespace fusescope::cli {
namespace {

/// "--input_shape", as other tools spell it, beside "--input-shape".
std::string withDashes(std::string word) {
  if (!word.starts_with("--")) return word;
  std::replace(word.begin(), std::ranges::find(word, '='), '_', '-');
  return word;
}

std::string flagFor(std::string_view name) { return withDashes("--" + std::string(name)); }

void declareFlag(CLI::App& parser, const Flag& flag) {
  const std::string names(flag.names);
  const std::string help(flag.help);
  const bool isSwitch = flag.placeholder.empty() && names.starts_with('-');
  CLI::Option* option = isSwitch ? parser.add_flag(names)->description(help) : parser.add_option(names, {}, help);
  option->required(flag.required)->type_name(std::string(flag.placeholder));
  if (names.starts_with('-')) option->take_all();
  if (!flag.choices.empty()) option->transform(CLI::IsMember(flag.choices, CLI::ignore_case));
}

void declareOptions(CLI::App& parser) {
  for (const Option& option : options()) {
    std::string help(option.help);
    if (!option.choices.empty()) help += " Choices: " + joined(option.choices, ", ", std::identity()) + ".";
    const std::string name = flagFor(option.name);
    CLI::Option* flag = option.type == Option::Type::Flag ? parser.add_flag(name)->description(help)
                                                          : parser.add_option(name, {}, help);
    flag->take_all()->type_name(std::string(option.placeholder))->group(std::string(option.group));
  }
  parser.add_option("--set", {}, "Sets an option by its name here or in another tool; see `fusescope options`.")
      ->type_name("NAME=VALUE")
      ->take_all();
  for (const Alias& alias : aliases()) {
    if (alias.name.contains(':') || parser.get_option_no_throw(flagFor(alias.name))) continue;
    const std::string name = flagFor(alias.name);
    (alias.value == "true" ? parser.add_flag(name) : parser.add_option(name))->take_all()->group("");
  }
}

std::vector<Setting> settingsFrom(const CLI::App& parser) {
  std::vector<Setting> settings;
  for (const Option& option : options()) {
    const std::vector<std::string>& texts = parser.get_option(flagFor(option.name))->results();
    if (texts.empty()) continue;
    const bool isList = option.type == Option::Type::List;
    settings.emplace_back(std::string(option.name),
                          isList ? joined(texts, {&option.separator, 1}, std::identity()) : texts.back());
  }
  for (const Alias& alias : aliases()) {
    const CLI::Option* flag = findOption(alias.name) ? nullptr : parser.get_option_no_throw(flagFor(alias.name));
    if (flag && flag->count() > 0 && !std::ranges::contains(settings, alias.name, &Setting::name))
      settings.emplace_back(std::string(alias.name), flag->results().back());
  }
  for (const std::string& text : parser.get_option("--set")->results()) {
    const std::size_t equals = text.find('=');
    settings.emplace_back(text.substr(0, equals), equals == std::string::npos ? "true" : text.substr(equals + 1));
  }
  return settings;
}

/// The recipe's file or else the workspace's Recipe, and then the flags.
Recipe recipeFrom(const std::vector<Setting>& settings, const Arguments& arguments) {
  Recipe recipe = arguments.workspace ? arguments.workspace->recipe : Recipe{};
  if (arguments.has("--recipe")) recipe = readRecipe(arguments.text("--recipe"));
  if (const auto remark = confineDebugFolder(recipe)) log(Level::Warning, *remark);
  std::optional<Model> model;
  const auto modelOnce = [&]() -> const Model& {
    const std::string file = arguments.text("MODEL");
    if (file.empty() || std::filesystem::is_directory(file))
      throw badInput("it names nodes, so it needs a single model");
    return model ? *model : model.emplace(readModel(file));
  };
  const std::vector<std::string> warnings = setOptions(recipe, settings, modelOnce);
  setLogLevel(recipe.debugging.log);
  for (const std::string& warning : warnings) log(Level::Warning, warning);
  return recipe;
}

void rejectLeftovers(const CLI::App& parser) {
  const std::vector<std::string> leftovers = parser.remaining();
  if (leftovers.empty()) return;
  std::vector<std::string> flags;
  for (const CLI::Option* option : parser.get_options()) flags.push_back(option->get_name());
  const std::string word = leftovers[0].substr(0, leftovers[0].find('='));
  const std::vector<std::string_view> names(flags.begin(), flags.end());
  throw badInput("{} does not take '{}'{}", parser.get_name(), word, suggestion(word, names));
}

void takeFromWorkspace(Arguments& arguments) {
  const std::filesystem::path file = arguments.text("--workspace");
  const std::string model = arguments.text("MODEL", arguments.text("--model-path"));
  if (std::filesystem::is_directory(model)) throw badInput("a workspace is of one model, and {} is a folder", model);
  if (!std::filesystem::exists(file) && arguments.command->name == "profile" && !model.empty()) {
    if (isWorkspaceFile(file)) return;
    throw badInput("'{}': a new workspace's name must end in {}", file.string(), workspaceExtension);
  }
  OpenedWorkspace opened = openWorkspace(file, model);
  for (const std::string& remark : opened.remarks) log(Level::Warning, remark);
  const WorkspaceState& state = arguments.workspace.emplace(std::move(opened.state));
  if (model.empty()) arguments.given["MODEL"] = {state.model.string()};
  if (!state.samples.sources.empty()) arguments.given.try_emplace("--inputs", state.samples.sources);
}

bool namesTheModel(const Setting& setting) {
  return std::ranges::any_of(aliases(), [&](const Alias& alias) {
    return alias.isModel && spelling::normalized(alias.name) == spelling::normalized(setting.name);
  });
}

/// If operators are described in the place of a model, makes a model of them, and gives that as MODEL.
DescribedModel takeDescription(Arguments& arguments, std::vector<Setting>& settings) {
  std::string file = arguments.text("MODEL", arguments.text("--model-path"));
  if (const auto named = std::ranges::find_if(settings, namesTheModel); named != settings.end()) {
    if (!file.empty()) throw badInput("give either MODEL or --{}", named->name);
    file = named->value;
    settings.erase(named);
  } else if (!describesOperators(file) || (arguments.has("MODEL") && arguments.has("--model-path"))) {
    return {};
  }
  DescribedModel described = writeDescribedModel(file);
  for (const std::string& warning : described.warnings) log(Level::Warning, warning);
  arguments.given.erase("--model-path");
  arguments.given["DESCRIPTION"] = {file};
  arguments.given["MODEL"] = {described.file.string()};
  return described;
}

Arguments argumentsFrom(const CLI::App& parser) {
  rejectLeftovers(parser);
  Arguments arguments{.command = findCommand(parser.get_name())};
  for (const Flag& flag : flagsOf(*arguments.command)) {
    const std::string name = flag.key();
    const CLI::Option* option = parser.get_option(name);
    if (option->count() > 0) arguments.given[name] = option->results();
  }
  const bool takesModel = std::ranges::contains(arguments.command->flags, "MODEL", &Flag::names);
  std::vector<Setting> settings = arguments.command->takesRecipe ? settingsFrom(parser) : std::vector<Setting>();
  const DescribedModel described = takesModel ? takeDescription(arguments, settings) : DescribedModel();
  if (arguments.has("--workspace")) takeFromWorkspace(arguments);
  if (takesModel) {
    if (arguments.has("MODEL") == arguments.has("--model-path"))
      throw badInput("give either MODEL or --model-path; see --help");
    arguments.given.try_emplace("MODEL", arguments.list("--model-path"));
  }
  if (arguments.command->takesRecipe) arguments.recipe = recipeFrom(settings, arguments);
  described.addRangesTo(arguments.recipe);
  return arguments;
}

void requireCommand(std::string_view word) {
  if (word.starts_with('-') || findCommand(word)) return;
  std::vector<std::string_view> names;
  for (const Command& command : commands()) names.push_back(command.name);
  throw badInput("'{}' is not one of the commands {}{}", word, joined(names, ", ", std::identity()),
                 suggestion(word, names));
}

}  // namespace

std::optional<Arguments> parseArguments(std::span<char*> words) {
  CLI::App parser("Profiles and optimizes ONNX models. With no command, or only a model, it opens the window.",
                  "fusescope");
  parser.set_version_flag("--version", "Fusescope " FUSESCOPE_VERSION);
  parser.footer("`fusescope COMMAND --help` lists a command's flags.");
  parser.require_subcommand(1);
  for (const Command& command : commands()) {
    CLI::App& sub = *parser.add_subcommand(std::string(command.name), std::string(command.summary));
    sub.allow_extras()->footer("")->group("Commands");
    for (const Flag& flag : flagsOf(command)) declareFlag(sub, flag);
    if (command.takesRecipe) declareOptions(sub);
  }

  if (words.size() > 1) requireCommand(words[1]);
  std::vector<std::string> reversed;
  for (const char* word : words.subspan(1) | std::views::reverse) reversed.push_back(withDashes(word));
  try {
    parser.parse(reversed);
  } catch (const CLI::Success& request) {
    parser.exit(request);
    return std::nullopt;
  } catch (const CLI::ParseError& error) {
    throw badInput("{}; see --help", error.what());
  }
  return argumentsFrom(*parser.get_subcommands().front());
}

}  // namespace fusescope::cli
