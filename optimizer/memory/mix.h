#pragma once

#include <memory>
#include <set>

#include "optimizer/memory/eviction.h"
#include "optimizer/memory/patches.h"

namespace fusescope::memory {

constexpr std::int64_t unlimited = INT64_MAX / 4;

/// How far each strategy is taken.
struct Mix {
  EvictionGoal eviction;
  double limitShare = 1;  ///< of the limit that evicting aims at; the rest is kept for windows and scratch
  PatchGoal patching{.limit = unlimited};
  std::int64_t arenaAndWeights = unlimited;  ///< weights are streamed until the two are within this
  bool streamsAllThatHelps = false;
};

struct Candidate {
  std::unique_ptr<Draft> draft;  ///< null if the limit was not met
  double time = 0;
  std::int64_t bytes = 0;  ///< that the budget counts

  void keepQuicker(Candidate other) {
    if (other.draft && (!draft || other.time < time)) *this = std::move(other);
  }
};

/// Finishes copies of one Draft whose kernels are in order.
class Finisher {
 public:
  explicit Finisher(const Draft& formed);

  /// Many mixes come to the same evictions under the same limit. Only the first of those gives a Draft.
  Candidate finish(const Mix& mix);

 private:
  bool isNew(const Flow& flow, std::int64_t limit);

  const Draft& m_formed;
  Flow m_flow;  ///< with the marked results evicted
  std::vector<Decision> m_marks;
  std::set<std::vector<std::int64_t>> m_seen;
};

/// Out and back, through a file or over a bus.
double swapByteCostOf(const Draft& draft);
/// What a total budget counts of the inputs and outputs. On a GPU, the outputs go from the arena to the host.
std::int64_t portBytesOf(const Draft& draft);

}  // namespace fusescope::memory
