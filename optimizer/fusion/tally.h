#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "optimizer/decision.h"

namespace fusescope {

/// How one pattern fared in a model.
struct Tally {
  std::int64_t applied = 0;
  std::int64_t refused = 0;
  std::int64_t off = 0;          ///< places at which the Recipe switches it off
  std::string_view firstReason;  ///< of a refusal; it lies in the Decisions

  [[nodiscard]] bool isEmpty() const { return applied + refused + off == 0; }
};

inline Tally tallyOf(std::span<const Decision> decisions, std::string_view pattern) {
  Tally tally;
  for (const Decision& decision : decisions) {
    if (decision.rule != pattern) continue;
    if (decision.applied || decision.isSwitchedOff) {
      ++(decision.applied ? tally.applied : tally.off);
    } else if (tally.refused++ == 0) {
      tally.firstReason = decision.reason;
    }
  }
  return tally;
}

}  // namespace fusescope
