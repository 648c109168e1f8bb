#include "profiler/judge.h"

#include <algorithm>
#include <limits>

#include "model/format/text_formats.h"
#include "model/onnx_file.h"
#include "model/system/files.h"
#include "optimizer/rewrite/rewrite.h"
#include "profiler/accuracy/deviation.h"
#include "profiler/inputs.h"

namespace fusescope {

Judge::Judge(Worker& worker, const std::filesystem::path& source, const Model& model, const Recipe& recipe,
             const std::optional<std::filesystem::path>& scratch)
    : m_worker(&worker),
      m_running{.customOps = recipe.running.customOps},
      m_original(applyEdits(model, recipe.edits)),
      m_file(source) {
  if (recipe.edits == Edits{} && !format::textFormatOf(MappedFile(source).text())) return;
  m_file = (scratch ? m_folder.emplace(*scratch) : m_folder.emplace()) / "original.onnx";
  writeModel(m_original, m_file);
}

std::string Judge::name() const {
  return m_excuse.empty() ? "ONNX Runtime" : formatted("our unfused run ({})", m_excuse);
}

std::vector<Tensor> Judge::runOriginal(const std::vector<Tensor>& inputs, const std::stop_token& stop) {
  if (std::exchange(m_isSettled, true)) return run(m_file, inputs, stop);
  try {
    if (auto outputs = m_worker->runOnOnnxRuntime(m_file, inputs, {stop}, m_running)) return std::move(*outputs);
    m_excuse = "ONNX Runtime is not installed";
  } catch (const Error& error) {
    if (error.isInterruption()) throw;
    m_excuse = "ONNX Runtime cannot run the original";
  }
  try {
    return run(m_file, inputs, stop);
  } catch (const Error& error) {
    if (error.kind() != Error::Kind::BadInput) throw;
    throw Error(error.kind(), formatted("{}, and we cannot run it either: {}", m_excuse, error.what()), error.node());
  }
}

std::vector<Tensor> Judge::run(const std::filesystem::path& file, const std::vector<Tensor>& inputs,
                               const std::stop_token& stop) {
  if (m_excuse.empty())
    return m_worker->runOnOnnxRuntime(file, inputs, {stop}, m_running).value_or(std::vector<Tensor>{});
  const Job job = makeJob(file, readModel(file), {.fusionOff = {"all"}, .running = m_running}, inputs, stop);
  return m_worker->run(job, {stop}).outputs;
}

WorstOutput worstOutput(std::span<const Tensor> got, std::span<const Tensor> want) {
  if (got.size() != want.size()) return {0, std::numeric_limits<double>::infinity()};
  WorstOutput worst;
  for (std::size_t place = 0; place < want.size(); ++place) {
    if (const double error = deviationOf(got[place], want[place]).relative; error > worst.error) worst = {place, error};
  }
  return worst;
}

bool Reference::suits(const Job& job) const {
  const auto areEqual = [](const Tensor& a, const Tensor& b) { return deviationOf(a, b).absolute == 0; };
  return job.file == m_job.file && job.recipe.edits == m_job.recipe.edits &&
         job.recipe.inputShapes == m_job.recipe.inputShapes &&
         job.recipe.running.customOps == m_job.recipe.running.customOps &&
         std::ranges::equal(job.inputs, m_job.inputs, areEqual);
}

Check Reference::check(Worker& worker, std::span<const Tensor> outputs, const Monitor& monitor) {
  const std::scoped_lock turn(m_turn);
  if (m_remark.empty()) {
    monitor.report({"Running the original"});
    try {
      Judge judge(worker, m_job.file, m_model, m_job.recipe);
      m_outputs = judge.runOriginal(
          m_job.inputs.empty() ? seededInputs(judge.original(), m_job.recipe.inputShapes) : m_job.inputs, monitor.stop);
      m_remark = judge.name();
    } catch (const Error& error) {
      if (error.isInterruption()) throw;
      m_remark = error.what();
    }
  }
  if (!m_outputs) return {.remark = m_remark};
  return {worstOutput(outputs, *m_outputs).error, m_remark};
}

}  // namespace fusescope
