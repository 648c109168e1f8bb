#include "app/cli/command.h"

#include <algorithm>
#include <array>

#include "app/cli/console.h"
#include "app/cli/loading.h"
#include "app/cli/model_folder.h"
#include "model/files.h"

namespace fusescope::cli {

std::span<const Command> commands() {
  static const std::array all{inspectCommand(),  renderCommand(),  runModelCommand(), profileCommand(),
                              optimizeCommand(), compareCommand(), optionsCommand()};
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
  for (const std::string_view flag : {"--json", "--save-recipe", "--output", "--chart"}) {
    if (arguments.has(flag)) requireFolderOf(arguments.text(flag));
  }

  setPrinting(jsonFile != "-");
  Json result{{"version", jsonVersion}, {"command", arguments.command->name}};
  result.update(runOnModels(arguments));

  if (arguments.has("--save-recipe")) writeRecipe(arguments.recipe, arguments.text("--save-recipe"));
  if (jsonFile.empty()) return;
  const std::string text = result.dump(2, ' ', false, Json::error_handler_t::replace) + "\n";
  if (jsonFile == "-") {
    printVerbatim(text);
  } else {
    writeFile(jsonFile, text);
  }
}

}  // namespace fusescope::cli
