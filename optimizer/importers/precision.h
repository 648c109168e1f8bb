#pragma once

#include "optimizer/importers/import.h"

// ATC's options for precision that take a file or a list. docs/precision-options.md has their syntax.

namespace fusescope::importing {

// node_types.cpp
void modifyMixList(const Import& import);
void keepTypes(const Import& import);
void customizeTypes(const Import& import);

// edge_types.cpp
void halveInputs(const Import& import);
void setOutputTypes(const Import& import);

// implementations.cpp
void selectImplementations(const Import& import);
void readImplementations(const Import& import);

// compression.cpp
void compressWeightsToInt8(const Import& import);
void compressWeightsToInt4(const Import& import);
void calibrateCompression(const Import& import);

}  // namespace fusescope::importing
