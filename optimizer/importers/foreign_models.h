#pragma once

#include "optimizer/importers/import.h"

// ATC's options for models that are not standard ONNX.

namespace fusescope::importing {

/// Throws, naming a converter, for any other framework.
void requireOnnx(Recipe& recipe, std::string_view text);
/// A file with `TypeInModel:TypeToUse` on each line, or one such line itself.
void importOperatorNames(const Import& import);

}  // namespace fusescope::importing
