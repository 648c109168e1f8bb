#pragma once

#include <filesystem>
#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "model/system/temporary_folder.h"
#include "profiler/worker.h"

namespace fusescope {

/// Says what a model should answer. It runs files as they are written: on ONNX Runtime with its optimizer off or, where
/// that cannot run the original, on our own back end unfused.
class Judge {
 public:
  /// `model` is what `source` holds. The original is that with the Recipe's edits; if no file holds it, one is written
  /// into a hidden folder in `scratch`, or else among the system's temporary files.
  Judge(Worker& worker, const std::filesystem::path& source, const Model& model, const Recipe& recipe,
        const std::optional<std::filesystem::path>& scratch = {});

  /// "ONNX Runtime", or "our unfused run (ONNX Runtime is not installed)"
  [[nodiscard]] std::string name() const;
  [[nodiscard]] const Model& original() const { return m_original; }
  [[nodiscard]] const std::filesystem::path& originalFile() const { return m_file; }

  /// The first call settles who judges.
  std::vector<Tensor> runOriginal(const std::vector<Tensor>& inputs, const std::stop_token& stop);
  std::vector<Tensor> run(const std::filesystem::path& file, const std::vector<Tensor>& inputs,
                          const std::stop_token& stop);

 private:
  Worker* m_worker;
  Running m_running;
  Model m_original;
  std::optional<TemporaryFolder> m_folder;
  std::filesystem::path m_file;
  bool m_isSettled = false;
  std::string m_excuse;  ///< why ONNX Runtime is not the judge
};

/// The output that is furthest from what it should be.
struct WorstOutput {
  std::size_t place = 0;
  double error = 0;  ///< max |got - want| / max |want|
};
WorstOutput worstOutput(std::span<const Tensor> got, std::span<const Tensor> want);

/// How a run's outputs compare with the original model's.
struct Check {
  std::optional<double> error;  ///< of the worst output; absent if the original cannot be run
  std::string remark;           ///< who ran the original, or why nobody could
};

/// What the original answers to one Job's inputs. It is run when that is first asked, and serves every later Job that
/// differs only in how the model is optimized. Safe to use from several threads.
class Reference {
 public:
  /// `model` is what the Job's file holds.
  Reference(Job job, Model model) : m_job(std::move(job)), m_model(std::move(model)) {}

  [[nodiscard]] bool suits(const Job& job) const;
  Check check(Worker& worker, std::span<const Tensor> outputs, const Monitor& monitor = {});

 private:
  Job m_job;
  Model m_model;
  std::mutex m_turn;
  std::optional<std::vector<Tensor>> m_outputs;
  std::string m_remark;  ///< empty until the original has been tried
};

}  // namespace fusescope
