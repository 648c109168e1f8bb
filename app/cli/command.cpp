#include "app/cli/command.h"

#include <algorithm>
#include <array>

#include "app/cli/console.h"
#include "app/cli/model_folder.h"
#include "app/cli/output_files.h"
#include "model/files.h"

namespace fusescope::cli {
namespace {

void saveRecipe(const Arguments& arguments) {
  Recipe recipe = arguments.recipe;
  if (arguments.calibrated) recipe.precisions.calibration = *arguments.calibrated;
  writeRecipe(recipe, arguments.text("--save-recipe"));
}

}  // namespace

std::span<const Command> commands() {
  static const std::array all{inspectCommand(), renderCommand(),   runModelCommand(),  profileCommand(),
                              fusionCommand(),  optimizeCommand(), precisionCommand(), tuneCommand(),
                              compareCommand(), runsCommand(),     accuracyCommand(),  codeCommand(),
                              devicesCommand(), optionsCommand()};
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
