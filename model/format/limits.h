#pragma once

#include <cstdint>

// A file past one of these is refused before any work is done on it. docs/model-files.md states them.

namespace fusescope::format {

/// In the main graph, its bodies and its local functions together.
constexpr std::int64_t mostNodes = 1'000'000;
/// Of a weight, or of a declared type. NumPy stops here too.
constexpr int highestRank = 64;
/// Of bodies inside bodies. Protobuf stops at 100 nested messages, and each body takes three.
constexpr int deepestBody = 30;

}  // namespace fusescope::format
