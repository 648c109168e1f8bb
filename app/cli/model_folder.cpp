#include "app/cli/model_folder.h"

#include <algorithm>
#include <set>

#include "app/cli/console.h"
#include "model/error.h"
#include "model/paths.h"

namespace fusescope::cli {
namespace {

namespace fs = std::filesystem;

/// `-o out/fast.onnx` becomes `out/NAME.fast.onnx`, and `--outputs out` becomes `out/NAME`.
Arguments argumentsFor(Arguments arguments, const fs::path& model, const fs::path& folder) {
  std::string name = model.lexically_relative(folder).replace_extension().string();
  std::ranges::replace(name, '/', '_');
  arguments.given["MODEL"] = {model.string()};
  for (const Flag& flag : flagsOf(*arguments.command)) {
    if (!arguments.has(flag.key())) continue;
    for (std::string& text : arguments.given[flag.key()]) {
      const fs::path path = text;
      if (flag.writes == Flag::Writes::FilePerModel)
        text = (path.parent_path() / (name + "." + path.filename().string())).string();
      if (flag.writes == Flag::Writes::FolderPerModel) text = (path / name).string();
    }
  }
  return arguments;
}

}  // namespace

Json runOnModels(const Arguments& arguments) {
  const fs::path folder = arguments.text("--model-path");
  if (!fs::is_directory(folder)) return arguments.command->run(arguments);
  std::set<fs::path> models;
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(folder)) {
    const bool isHidden = entry.path().filename().string().starts_with('.');
    if (extensionOf(entry.path()) == ".onnx" && !entry.is_directory() && !isHidden) models.insert(entry.path());
  }
  if (models.empty()) throw badInput("{}: the folder holds no .onnx file", folder.string());

  Json results = Json::array();
  for (const fs::path& model : models) {
    printHeading(formatted("Model {} of {}: {}", results.size() + 1, models.size(), model.string()));
    forgetWarnings();
    try {
      results.push_back(arguments.command->run(argumentsFor(arguments, model, folder)));
    } catch (const Error& error) {
      throw Error(error.kind(), formatted("with {}: {}", model.string(), error.what()));
    }
  }
  return {{"models", std::move(results)}};
}

}  // namespace fusescope::cli
