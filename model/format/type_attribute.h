#pragma once

#include "model/graph.h"

namespace fusescope::format {

/// The type that an attribute holds, which is kept unparsed. Unknown if it holds something else.
TensorType typeInAttribute(const Unparsed& attribute);

}  // namespace fusescope::format
