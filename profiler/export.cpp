#include "profiler/export.h"

#include <cerrno>
#include <cstdlib>
#include <system_error>

#include "model/onnx_file.h"
#include "model/units.h"
#include "optimizer/rewrite/rewrite.h"
#include "profiler/accuracy.h"
#include "profiler/inputs.h"

namespace fusescope {
namespace {

/// A hidden folder beside a file, and so on a disk that has room for its like. It is removed with all that it holds.
class TrialFolder {
 public:
  explicit TrialFolder(const std::filesystem::path& beside) {
    std::string name = (beside.parent_path() / ".fusescope-XXXXXX").string();
    if (!mkdtemp(name.data())) {
      throw badInput("{}: cannot write there: {}", beside.string(), std::generic_category().message(errno));
    }
    m_path = name;
  }
  ~TrialFolder() {
    std::error_code ignored;
    std::filesystem::remove_all(m_path, ignored);
  }
  TrialFolder(const TrialFolder&) = delete;
  TrialFolder& operator=(const TrialFolder&) = delete;

  [[nodiscard]] std::filesystem::path written(const Model& model, const std::string& name) const {
    writeModel(model, m_path / name);
    return m_path / name;
  }

 private:
  std::filesystem::path m_path;
};

/// Runs files as they are written: on ONNX Runtime, or with our own back end where that cannot run the original.
class Judge {
 public:
  Judge(Worker& worker, const Monitor& monitor) : m_worker(worker), m_monitor{monitor.stop} {}

  [[nodiscard]] std::string name() const {
    return m_excuse.empty() ? "ONNX Runtime" : formatted("our unfused run ({})", m_excuse);
  }

  std::vector<Tensor> runOriginal(const std::filesystem::path& file, const std::vector<Tensor>& inputs) {
    if (m_excuse.empty()) {
      try {
        if (auto outputs = m_worker.runOnOnnxRuntime(file, inputs, m_monitor)) return std::move(*outputs);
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
    if (m_excuse.empty()) return m_worker.runOnOnnxRuntime(file, inputs, m_monitor).value_or(std::vector<Tensor>{});
    return m_worker.run(makeJob(file, readModel(file), {.fusionOff = {"all"}}, inputs, m_monitor.stop), m_monitor)
        .outputs;
  }

  Worker& m_worker;
  Monitor m_monitor;
  std::string m_excuse;  ///< why ONNX Runtime is not the judge
};

Verification verifyExport(Worker& worker, const ExportRequest& request, const Model& exported, const Monitor& monitor) {
  const Model edited = applyEdits(request.model, request.recipe.edits);
  std::vector<std::vector<Tensor>> samples = request.samples;
  if (samples.empty()) samples = {seededInputs(edited, suggestShapes(edited, request.recipe.inputShapes))};

  const TrialFolder folder(request.destination);
  const auto candidate = folder.written(exported, "export.onnx");
  const auto original = request.recipe.edits == Edits{} ? request.source : folder.written(edited, "edited.onnx");
  Judge judge(worker, monitor);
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
