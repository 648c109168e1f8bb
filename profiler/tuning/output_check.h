#pragma once

#include <functional>
#include <string>
#include <vector>

#include "profiler/tuning/agenda.h"
#include "profiler/tuning/bench.h"

namespace fusescope {

/// The message of the Error that `work` throws, or nothing. Only an interruption is passed on.
std::string failureOfCandidate(const std::function<void()>& work);

/// How far a candidate's outputs may be from the untuned ones, as Deviation::relative, for this tolerance of a Recipe.
double toleranceFor(const Plan& plan, double tolerance);

/// Holds candidates to the untuned outputs.
class OutputCheck {
 public:
  /// Values at fault are noted in `agenda`, and described in `faults`.
  OutputCheck(TuningBench& bench, KnobAgenda& agenda, std::vector<std::string>& faults, std::vector<Tensor> untuned,
              double tolerance);

  /// Why the model does not run with these choices, or how its outputs are wrong; empty if all is well.
  [[nodiscard]] std::string faultOf(const KnobChoices& choices, const Monitor& monitor) const;
  /// The changes without those at fault, which are found by halving. `base` must be sound.
  [[nodiscard]] KnobChoices soundPartOf(const KnobChoices& base, const KnobChoices& changes,
                                        const Monitor& monitor) const;

 private:
  TuningBench* m_bench;
  KnobAgenda* m_agenda;
  std::vector<std::string>* m_faults;
  std::vector<Tensor> m_untuned;
  double m_tolerance;
};

}  // namespace fusescope
