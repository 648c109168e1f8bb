#pragma once

#include <filesystem>
#include <span>
#include <string>

#include "backends/backend.h"
#include "optimizer/recipe.h"

namespace fusescope::cpu {

/// Writes all of a compiled library that needs no C toolchain, with a profile for each Plan. They are all generated
/// kernels, for the Target of `shipping`, and `name` is a C identifier.
///
///     parts/            runtime.c, tables.inc, and an object for each distinct kernel
///     library/          include/NAME.h, lib/cmake/NAME/NAMEConfig.cmake, NAME.weights and example.c
void writeLibraryParts(std::span<const PlanPtr> plans, const Shipping& shipping, const CompileOptions& options,
                       const std::string& name, const std::filesystem::path& folder);

}  // namespace fusescope::cpu
