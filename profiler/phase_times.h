#pragma once

#include <span>
#include <string>
#include <vector>

#include "optimizer/plan.h"

namespace fusescope {

struct Profile;

/// What the clusters of one phase of a training step took together.
struct PhaseTime {
  Cluster::Phase phase = Cluster::Phase::Forward;
  int clusters = 0;
  double milliseconds = 0;
  double share = 0;  ///< of all the clusters' time
};

/// Whether it computes gradients.
bool isTrainingStep(const Plan& plan);

/// The phases that have clusters, in order, from a time for each cluster. Empty unless the Plan is a training step.
std::vector<PhaseTime> phaseTimesOf(const Plan& plan, std::span<const double> milliseconds);
std::vector<PhaseTime> phaseTimesOf(const Profile& profile);

/// "Forward", "Data gradient"
std::string titleOf(Cluster::Phase phase);
/// "forward", "data_gradient"
std::string keyOf(Cluster::Phase phase);

}  // namespace fusescope
