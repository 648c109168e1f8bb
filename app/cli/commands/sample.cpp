#include "app/cli/command.h"
#include "app/cli/console.h"
#include "model/onnx_file.h"
#include "resources/samples/samples.h"

namespace fusescope::cli {
namespace {

Json writeSampleModel(const Arguments& arguments) {
  const samples::Sample& sample = *std::ranges::find(samples::all, arguments.text("NAME"), &samples::Sample::name);
  const std::string file = arguments.text("--output");
  writeModel(sample.make(), file);
  printLine(formatted("Wrote {}: {}. Its weights are seeded, not trained.", file, sample.title));
  return Json::object();
}

}  // namespace

Command sampleCommand() {
  Flag name = required({.names = "NAME", .placeholder = "NAME", .help = "Which one."});
  for (const samples::Sample& sample : samples::all) name.choices.emplace_back(sample.name);
  return {.name = "sample",
          .summary = "Writes one of the small models that the window offers to try.",
          .flags = {name, required(outputFlag("-o,--output", "The .onnx file to write.", Flag::Writes::OneFile))},
          .run = writeSampleModel,
          .takesRecipe = false};
}

}  // namespace fusescope::cli
