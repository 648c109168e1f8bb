#include "app/cli/model_folder.h"

#include <algorithm>
#include <set>

#include "app/cli/console.h"
#include "model/error.h"
#include "profiler/samples/sample_files.h"

namespace fusescope::cli {
namespace {

namespace fs = std::filesystem;

/// `-o out/fast.onnx` becomes `out/NAME.fast.onnx`, and `--outputs out` becomes `out/NAME`.
Arguments argumentsFor(Arguments arguments, const fs::path& model, const fs::path& folder) {
  std::string name = model.lexically_relative(folder).replace_extension().string();
  std::ranges::replace(name, '/', '_');
  arguments.given["MODEL"] = {model.string()};
  for (const char* flag :
       {"--output", "--chart", "--roofline", "--report", "--trace", "--save-inputs", "--save-outputs"}) {
    if (!arguments.has(flag)) continue;
    for (std::string& text : arguments.given[flag]) {
      const fs::path file = text;
      text = (file.parent_path() / (name + "." + file.filename().string())).string();
    }
  }
  if (arguments.has("--outputs"))
    arguments.given["--outputs"] = {(fs::path(arguments.text("--outputs")) / name).string()};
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
