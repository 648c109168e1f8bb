#pragma once

#include <span>

#include "optimizer/draft.h"
#include "optimizer/plan.h"

// The passes that change how stages compute, as the Recipe asks. They come before all others.

namespace fusescope::arithmetic {

/// Puts short polynomials in the place of exp, log, erf and tanh. A GPU has instructions for the first two.
void useFastMath(Draft& draft);

/// Has nodes of 16 bits add up in their own type, one term after another.
void narrowSums(Draft& draft);

/// Adds the Draft's remarks to the clusters' descriptions.
void describeArithmetic(const Draft& draft, std::span<Cluster> clusters);

}  // namespace fusescope::arithmetic
