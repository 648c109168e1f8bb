#pragma once

#include <optional>
#include <span>

#include "app/cli/loading.h"
#include "profiler/runs/baseline.h"
#include "renderers/report/report.h"

namespace fusescope::cli {

/// What becomes of the measurements of `profile`: runs in a workspace, a check against a baseline, and reports.
class Recording {
 public:
  static std::vector<Flag> flags();
  /// Finds what is wrong with the flags and the baseline before anything is measured.
  Recording(const Arguments& arguments, const Loaded& loaded);

  /// Checks the outputs if that is asked for, adds the run to the workspace, and prints how it compares with its
  /// baseline.
  Report record(Worker& worker, const Job& job, const Profile& profile);
  /// Measures the ranking, the roof and the gains, if they are asked for or a report shows them, and writes the
  /// reports.
  void write(Report& report, Worker& worker, const Job& job, const Profile& profile) const;

 private:
  std::optional<double> checkOutputs(Worker& worker, const Job& job) const;
  /// All that the flags and the reports ask for, beyond the run itself.
  void addMeasurements(Report& report, Worker& worker, const Job& job, const Profile& profile) const;
  void addExplanation(Report& report, Worker& worker, const Job& job, const Profile& profile) const;

  const Arguments* m_arguments;
  const Loaded* m_loaded;
  WorkspaceState m_state;
  std::optional<BaselineFile> m_baseline;
  std::optional<double> m_limit;
};

}  // namespace fusescope::cli
