#pragma once

#include <map>
#include <memory>
#include <optional>

#include "profiler/accuracy/examiner.h"
#include "profiler/accuracy/recorded_runs.h"
#include "profiler/accuracy/strict_run.h"
#include "profiler/accuracy/windows.h"

namespace fusescope {

/// What an Examination's runs are held against: its golden file, or else the model in fp32. That runs in a worker of
/// its own, so that it can take turns with the model under test and neither is compiled again.
class ReferenceRuns {
 public:
  /// The Examination, which has at least one sample, must outlive it.
  ReferenceRuns(const Examination& examination, Model edited);

  /// "the model in fp32", or the file's name
  [[nodiscard]] std::string name() const;
  /// Throws if one is not finite, but for infinities that the budget allows.
  std::vector<Tensor> outputsOf(std::size_t sample, const ErrorBudget& budget, const std::stop_token& stop);
  /// Tensors of `form`, which is the edited model or a rewriting of it: the file's, where that has them.
  Fetch fetchingInside(const Model& form, const std::stop_token& stop);

 private:
  std::vector<Tensor> computeOutputs(std::size_t sample, const std::stop_token& stop);

  const Examination& m_examination;
  Model m_edited;
  std::vector<std::string> m_outputNames;
  std::optional<RecordedRuns> m_golden;
  Worker m_worker;
  std::unique_ptr<StrictRun> m_run;
  std::map<std::size_t, std::vector<Tensor>> m_kept;  ///< the outputs of as many samples as fit into a window
  std::int64_t m_keptBytes = 0;
};

}  // namespace fusescope
