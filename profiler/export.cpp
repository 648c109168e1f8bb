#include "profiler/export.h"

#include "model/files.h"
#include "model/format/text_formats.h"
#include "model/onnx_file.h"
#include "model/temporary_folder.h"
#include "model/units.h"
#include "optimizer/rewrite/rewrite.h"
#include "profiler/accuracy.h"
#include "profiler/inputs.h"

namespace fusescope {
namespace {

/// Runs files as they are written: on ONNX Runtime, or with our own back end where that cannot run the original.
class Judge {
 public:
  Judge(Worker& worker, const Recipe& recipe, const Monitor& monitor)
      : m_worker(worker), m_monitor{monitor.stop}, m_running{.customOps = recipe.running.customOps} {}

  [[nodiscard]] std::string name() const {
    return m_excuse.empty() ? "ONNX Runtime" : formatted("our unfused run ({})", m_excuse);
  }

  std::vector<Tensor> runOriginal(const std::filesystem::path& file, const std::vector<Tensor>& inputs) {
    if (m_excuse.empty()) {
      try {
        if (auto outputs = m_worker.runOnOnnxRuntime(file, inputs, m_monitor, m_running)) return std::move(*outputs);
        m_excuse = "ONNX Runtime is not installed";
      } catch (const Error& error) {
        if (error.kind() == Error::Kind::Cancelled) throw;
        m_excuse = "ONNX Runtime cannot run the original";
      }
    }
    try {
      return run(file, inputs);
    } catch (const Error& error) {
      if (error.kind() != Error::Kind::BadInput) throw;
      const std::string advice =
          formatted("the export cannot be verified, as {} and we cannot run it either", m_excuse);
      throw Error(error.kind(), formatted("{} (--no-verify skips that): {}", advice, error.what()), error.node());
    }
  }

  std::vector<Tensor> runExport(const std::filesystem::path& file, const std::vector<Tensor>& inputs) {
    try {
      return run(file, inputs);
    } catch (const Error& error) {
      if (error.kind() != Error::Kind::BadInput) throw;
      throw Error(Error::Kind::CheckFailed, formatted("nothing was written, as the export fails: {}", error.what()));
    }
  }

 private:
  std::vector<Tensor> run(const std::filesystem::path& file, const std::vector<Tensor>& inputs) {
    if (m_excuse.empty())
      return m_worker.runOnOnnxRuntime(file, inputs, m_monitor, m_running).value_or(std::vector<Tensor>{});
    return m_worker
        .run(makeJob(file, readModel(file), {.fusionOff = {"all"}, .running = m_running}, inputs, m_monitor.stop),
             m_monitor)
        .outputs;
  }

  Worker& m_worker;
  Monitor m_monitor;
  Running m_running;
  std::string m_excuse;  ///< why ONNX Runtime is not the judge
};

Verification verifyExport(Worker& worker, const ExportRequest& request, const Model& exported, const Monitor& monitor) {
  const Model edited = applyEdits(request.model, request.recipe.edits);
  std::vector<std::vector<Tensor>> samples = request.samples;
  if (samples.empty())
    samples = {seededInputs(edited, suggestShapes(edited, request.recipe.inputShapes, request.recipe.shaping))};

  const TemporaryFolder folder(request.destination.parent_path());  // on a disk that has room for its like
  const auto written = [&](const Model& model, const char* name) {
    writeModel(model, folder / name);
    return folder / name;
  };
  const bool isSourceUsable =
      request.recipe.edits == Edits{} && !format::textFormatOf(MappedFile(request.source).text());
  const auto candidate = written(exported, "export.onnx");
  const auto original = isSourceUsable ? request.source : written(edited, "edited.onnx");
  Judge judge(worker, request.recipe, monitor);
  double worst = 0;
  for (std::size_t done = 0; done < samples.size(); ++done) {
    if (monitor.report) monitor.report({"Verifying", done, samples.size()});
    resolveShapes(edited, {}, samples[done]);  // names the input of a sample that does not fit
    const std::vector<Tensor> want = judge.runOriginal(original, samples[done]);
    const std::vector<Tensor> got = judge.runExport(candidate, samples[done]);
    for (std::size_t place = 0; place < want.size(); ++place) {
      worst = std::max(worst, deviationOf(got.at(place), want[place]).relative);
      if (worst <= Verification::tolerance) continue;
      throw Error(Error::Kind::CheckFailed,
                  formatted("nothing was written, as output '{}' of the export is off by {} (at most {}) on {}",
                            edited.graph->values[edited.graph->outputs.at(place)].name, formatNumber(worst),
                            Verification::tolerance, judge.name()));
    }
  }
  return {judge.name(), worst};
}

}  // namespace

ExportResult exportModel(Worker& worker, const ExportRequest& request, const Monitor& monitor) {
  if (monitor.report) monitor.report({"Rewriting"});
  Rewritten rewritten = rewriteForExport(request.model, request.recipe, monitor.stop);
  ExportResult result{.nodesBefore = request.model.graph->nodes.size(),
                      .nodesAfter = rewritten.model.graph->nodes.size(),
                      .opset = rewritten.model.opset(),
                      .decisions = std::move(rewritten.decisions)};
  if (request.verify) result.verification = verifyExport(worker, request, rewritten.model, monitor);
  throwIfCancelled(monitor.stop);
  if (monitor.report) monitor.report({"Writing"});
  writeModel(rewritten.model, request.destination);
  return result;
}

}  // namespace fusescope
