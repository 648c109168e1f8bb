#pragma once

#include "optimizer/importers/import.h"

namespace fusescope::importing {

/// ATC's `insert_op_conf`: each `aipp_op` block of the file becomes the preprocessing of one input.
void insertImageOperators(const Import& import);

}  // namespace fusescope::importing
