#pragma once

#include <optional>
#include <string>

#include "profiler/accuracy/sample_set.h"
#include "profiler/worker.h"

namespace fusescope {

/// Whether the Recipe may have int8 nodes with calibrated scales. It looks at no model, and so is quick.
bool mayNeedCalibration(const Recipe& recipe);

/// The Recipe with a range for every tensor whose range its int8 nodes would use. Those that it has are kept, and if
/// none is missing, nothing runs. The values come from the Recipe's `calibration.sources`, else from `samples`, else
/// from generated inputs. Memory does not grow with the number of samples.
[[nodiscard]] Recipe calibrateMissing(Worker& worker, const Model& original, Recipe recipe, const SampleSet& samples,
                                      const Monitor& monitor = {});

/// Likewise, for a caller who has `base`: the model as an export has it before precisions are chosen.
[[nodiscard]] Recipe calibrateMissing(Worker& worker, const Model& original, const Model& base, Recipe recipe,
                                      const SampleSet& samples, std::int64_t windowBytes, const Monitor& monitor);

/// For the user, if the Recipe uses ranges that come from generated inputs.
std::optional<std::string> calibrationWarning(const Recipe& recipe);

}  // namespace fusescope
