#include "app/cli/command.h"

#include <algorithm>
#include <array>

#include "app/cli/console.h"
#include "app/cli/model_folder.h"
#include "app/cli/output_files.h"
#include "model/system/files.h"

namespace fusescope::cli {
namespace {

void saveRecipe(const Arguments& arguments) {
  Recipe recipe = arguments.recipe;
  if (arguments.calibrated) recipe.precisions.calibration = *arguments.calibrated;
  writeRecipe(recipe, arguments.text("--save-recipe"));
}

}  // namespace

std::vector<Flag> flagsOf(const Command& command) {
  std::vector<Flag> flags = command.flags;
  if (!command.takesRecipe) return flags;
  if (std::ranges::contains(flags, "MODEL", &Flag::names)) {
    flags.push_back(
        {"--model,--model-path", "PATH", "In place of MODEL: a file, or a folder with models to take in turn."});
  }
  flags.insert(flags.end(),
               {{"--inputs", "[INPUT=]PATH",
                 "Tensors, pictures or a folder of samples, in place of generated inputs. It can be repeated."},
                {"--sample", "N", "Starts with this one of several samples, counted from 1."},
                jsonFlag,
                {"--workspace", "FILE",
                 "Takes the model, Recipe and samples from a workspace, unless they are given. `profile` adds its run "
                 "to the file, and makes it if need be."},
                {"--recipe", "FILE", "Starts from the options in this recipe."},
                outputFlag("--save-recipe", "Writes the options in effect as a recipe.", Flag::Writes::OneFile)});
  return flags;
}

std::span<const Command> commands() {
  static const std::array all{inspectCommand(),  renderCommand(), runModelCommand(),  profileCommand(),
                              fusionCommand(),   memoryCommand(), optimizeCommand(),  precisionCommand(),
                              tuneCommand(),     buildCommand(),  compareCommand(),   runsCommand(),
                              accuracyCommand(), codeCommand(),   devicesCommand(),   optionsCommand(),
                              sampleCommand(),   manualCommand(), completionCommand()};
  return all;
}

const Command* findCommand(std::string_view name) {
  const auto found = std::ranges::find(commands(), name, &Command::name);
  return found == commands().end() ? nullptr : &*found;
}

void runCommand(const Arguments& arguments) {
  constexpr int jsonVersion = 1;
  const std::string jsonFile = arguments.text("--json");
  setLogLevel(arguments.recipe.debugging.log);
  requireSafeOutputs(arguments);

  setPrinting(jsonFile != "-");
  Json result{{"version", jsonVersion}, {"command", arguments.command->name}};
  result.update(runOnModels(arguments));

  if (arguments.has("--save-recipe") && !arguments.command->savesOwnRecipe) saveRecipe(arguments);
  if (jsonFile == "-") {
    printVerbatim(textOf(result, 2) + "\n");
  } else if (!jsonFile.empty()) {
    writeFile(jsonFile, textOf(result, 2) + "\n");
  }
  if (result.contains("failure")) throw Error(Error::Kind::CheckFailed, result["failure"].get<std::string>());
  for (const Json& each : result.value("models", Json::array())) {
    if (!each.contains("failure")) continue;
    throw Error(Error::Kind::CheckFailed, formatted("with {}: {}", each.value("model", ""), each.value("failure", "")));
  }
}

}  // namespace fusescope::cli
