#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "profiler/accuracy/examiner.h"
#include "profiler/accuracy/strict_run.h"

namespace fusescope {

/// What one runtime makes of a file.
struct RuntimeVerdict {
  std::string runtime;  ///< "our strict run", "ONNX Runtime with its optimizer on"
  Verdict verdict;
};

/// How a written file with narrow types compares with the reference, on every runtime that can run it.
struct PrecisionCheck {
  std::vector<RuntimeVerdict> verdicts;  ///< our strict run's first
  /// For the user: constants that did not survive, generated inputs, a runtime that lacks a kernel.
  std::vector<std::string> warnings;
  /// ONNX Runtime is much further off than exact arithmetic, in the way that `weight-range=reduced` cures.
  bool saturates = false;

  /// The one that uses most of the budget.
  [[nodiscard]] const RuntimeVerdict& worst() const;
  /// A budget that is stated and missed, or else an output that is not finite.
  [[nodiscard]] std::optional<std::string> fault() const;
};

/// How many nodes are in each precision.
std::map<Precision, std::int64_t> countsOf(std::span<const PrecisionDecision> decisions);

/// Whether this processor adds pairs of products of bytes in 16 bits, which weights of the full range can overflow.
bool hostSaturatesByteProducts();

/// The file that a Recipe's precisions give, written into a temporary folder to be checked.
class RetypedFile {
 public:
  /// The Recipe is a trial of the Examiner's, with its ranges.
  RetypedFile(Worker& worker, Examiner& examiner, const Recipe& recipe);

  /// Each adds to check(). Our strict run comes first.
  void runStrictly(const Monitor& monitor = {});
  /// With its optimizer off and then on, as only then does it use its integer kernels.
  void runOnOnnxRuntime(const Monitor& monitor = {});

  [[nodiscard]] const PrecisionCheck& check() const { return m_check; }
  [[nodiscard]] const Retyped& retyped() const { return m_retyped; }
  [[nodiscard]] const std::filesystem::path& path() const { return m_run.file(); }

 private:
  Worker& m_worker;
  Examiner& m_examiner;
  Recipe m_recipe;
  Retyped m_retyped;
  StrictRun m_run;
  PrecisionCheck m_check;
};

/// Of the Examination's own Recipe, on every runtime. Ranges that it lacks are calibrated first.
PrecisionCheck checkPrecisions(Worker& worker, const Examination& examination, const Monitor& monitor = {});
/// Likewise, on a Job's inputs. `model` is what its file holds. Absent if it chooses no precision.
std::optional<PrecisionCheck> checkPrecisions(Worker& worker, const Job& job, const Model& model,
                                              const Monitor& monitor = {});

}  // namespace fusescope
