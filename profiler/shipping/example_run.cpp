#include "profiler/shipping/example_run.h"

#include <ranges>

#include "model/system/files.h"
#include "model/system/process.h"
#include "model/system/temporary_folder.h"
#include "model/units.h"
#include "optimizer/option_values.h"
#include "optimizer/rewrite/rewrite.h"
#include "profiler/inputs.h"
#include "profiler/judge.h"

namespace fusescope {

ExampleRun checkExample(Worker& worker, const std::filesystem::path& example, std::size_t profile, Job job,
                        const Model& model, const std::stop_token& stop) {
  const auto failure = [](const std::string& cause) {
    return Error(Error::Kind::CheckFailed, "nothing was written, as the library " + cause);
  };
  if (job.inputs.empty()) job.inputs = seededInputs(applyEdits(model, job.recipe.edits), job.recipe.inputShapes);
  const std::vector<Tensor> wanted = worker.run(job, {stop}).outputs;

  const TemporaryFolder folder;
  for (const auto& [place, input] : std::views::enumerate(job.inputs))
    writeFile(folder / formatted("input_{}.bin", place), asText(input.bytes()));
  const ProgramAnswer answer = runProgram({example, folder / "", std::to_string(profile)}, stop);
  const std::string_view said = spelling::trimmed(answer.output);
  if (!answer.succeeded) throw failure(formatted("does not run: {}", said.empty() ? "it crashed" : said));

  std::vector<Tensor> got;
  for (const Tensor& output : wanted) {
    const auto file = std::make_shared<const MappedFile>(folder / formatted("output_{}.bin", got.size()));
    if (std::ssize(file->bytes()) != output.byteSize()) throw failure("gives an output of another size");
    got.push_back(Tensor::borrowed(output.type(), output.extents(), file->bytes(), file));
  }
  const double error = worstOutput(got, wanted).error;
  if (error > job.recipe.tolerance) throw failure(formatted("is off by {} from our own run", formatNumber(error)));
  return {error, spelling::amountFrom(said.substr(said.rfind(' ') + 1))};
}

}  // namespace fusescope
