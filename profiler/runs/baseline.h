#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "profiler/runs/run_log.h"

namespace fusescope {

/// The runs in a file that the user names as the baseline: a workspace, a JSON report, or what `profile --json` wrote.
class BaselineFile {
 public:
  /// Where the file is of a folder of models, the name of `model` picks one. `outline` is that model's.
  BaselineFile(const std::filesystem::path& file, const std::filesystem::path& model, const NodeOutline& outline);

  /// This machine's pinned run, or else anyone's, or else the first of those that are most like `run`.
  /// As the user asked for this file, it may be foreign.
  [[nodiscard]] RunPtr baselineFor(const Run& run) const;

 private:
  RunLog m_log;
};

/// 0.05 from "5%". The sign is needed, as 0.05 alone could mean either.
double regressionLimitFrom(std::string_view text);

/// Says so if the median latency has grown by more than `limit`. Throws if the shapes differ.
std::optional<std::string> regressionOf(const Run& run, const Run& baseline, double limit);

}  // namespace fusescope
