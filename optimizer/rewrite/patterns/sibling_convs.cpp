// Conv(x, A), Conv(x, B) -> Split(Conv(x, [A; B])). It starts off: the Split keeps each convolution from taking in the
// activation after it, so it pays only where they are too narrow to fill a device.

#include "optimizer/rewrite/rules.h"
#include "optimizer/rewrite/siblings.h"

namespace fusescope::rewriting {

const Rule siblingConvs{
    .about = {.name = "sibling-convs",
              .description = "Convolutions of one input with the same window become one, and a Split.",
              .kind = Kind::Algebra,
              .start = Start::Off,
              .example = R"(
        g (float[1,2,5,5] x, float[3,2,1,1] wa, float[4,2,1,1] wb) => (float[1,3,5,5] a, float[1,4,5,5] b)
        { a = Conv(x, wa) b = Conv(x, wb) })"},
    .roots = "Conv",
    .match = mergeSiblings,
};

}  // namespace fusescope::rewriting
