// A weight that nothing reads belongs to no node, so there is nothing to match: the driver drops it as it finishes.

#include "optimizer/rewrite/rules.h"

namespace fusescope::rewriting {

const Rule unusedWeights{
    .about = {.name = "unused-weights",
              .description = "Weights that no node reads are left out.",
              .kind = Kind::CleanUp,
              .example = R"(
        g (float[4] x, float[4] w, float[64] w_spare) => (float[4] y) { y = Mul(x, w) })"},
    .anyOpset = true,
};

}  // namespace fusescope::rewriting
