#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <span>
#include <stop_token>
#include <vector>

#include "optimizer/precision/retyping.h"
#include "profiler/accuracy/report.h"
#include "profiler/accuracy/sample_set.h"
#include "profiler/worker.h"

namespace fusescope {

/// What precisions are examined on.
struct Examination {
  Model original;     ///< as its file holds it
  Recipe recipe;      ///< for its edits, rewrites and shapes
  SampleSet samples;  ///< if there is none, one is generated
  /// Outputs of another runtime, for each sample: see RecordedRuns. If empty, the reference is the model in fp32.
  std::filesystem::path golden;
  std::int64_t windowBytes = usualWindowBytes;  ///< also the most that is kept of the reference's outputs
};

/// Finds out what choices of precision do to one model's results. The reference's outputs are computed once.
///
/// A `trial` is the Examination's Recipe with other `precisions` or another `budget`. Ranges that it lacks stay
/// missing: see calibrated(). A call throws if the reference is not finite.
class Examiner {
 public:
  /// Rewrites the model, and runs nothing yet.
  Examiner(Worker& worker, Examination examination, const std::stop_token& stop = {});
  ~Examiner();
  Examiner(const Examiner&) = delete;
  Examiner& operator=(const Examiner&) = delete;

  /// What an export has before precisions are chosen.
  [[nodiscard]] const Model& base() const;
  [[nodiscard]] const SampleSet& samples() const;
  /// retype() of base().
  [[nodiscard]] Retyped retyped(const Recipe& trial, Feeding feeding = Feeding::Chained) const;

  /// As calibrateMissing(), on these samples. It runs nothing if no range is missing.
  [[nodiscard]] Recipe calibrated(Recipe trial, const Monitor& monitor = {});

  /// The outputs of a strict run, against the trial's budget.
  Verdict judge(const Recipe& trial, const Monitor& monitor = {});
  /// Likewise, of a model that has its precisions already.
  Verdict judge(const Model& tested, const Recipe& trial, const Monitor& monitor = {});
  /// Likewise, of whatever gives the outputs for a sample's inputs, such as ONNX Runtime on a written file.
  using Run = std::function<std::vector<Tensor>(std::span<const Tensor> inputs)>;
  Verdict judge(const Run& run, const ErrorBudget& budget, const Monitor& monitor = {});

  /// For each result of a node of the main graph that the trial narrows, along the graph.
  std::vector<AddedError> addedErrors(const Recipe& trial, const Monitor& monitor = {});

  /// Everything: the verdict, each tensor's figures, and the first overflow.
  AccuracyReport report(const Recipe& trial, const Monitor& monitor = {});
  /// Likewise, with the tensors that another runtime recorded as the run under test. They have no added errors.
  AccuracyReport reportOn(const std::filesystem::path& recorded, const ErrorBudget& budget,
                          const Monitor& monitor = {});

  /// Writes the outputs of a strict run, or all its tensors of floats, as `polygraphy run --save-outputs` does.
  void saveOutputs(const Recipe& trial, const std::filesystem::path& file, bool everyTensor,
                   const Monitor& monitor = {});

 private:
  struct State;

  std::unique_ptr<State> m_state;
};

}  // namespace fusescope
