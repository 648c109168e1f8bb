#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "model/graph.h"

namespace fusescope::test {

/// Floats are uniform in [-1, 1), and integers and bools are 0 or 1. The same seed gives the same elements anywhere.
Tensor seededTensor(ElementType type, const Extents& extents, std::uint64_t seed);

/// One tensor for each input, with `openSize` for each open dimension.
std::vector<Tensor> seededInputs(const Model& model, std::uint64_t seed = 1, std::int64_t openSize = 3);

/// max abs(got - want) / max abs(want). Infinite if the types or extents differ, or if only one has a NaN or an
/// infinity somewhere.
double relativeError(const Tensor& got, const Tensor& want);
/// That of the worst output.
double relativeError(std::span<const Tensor> got, std::span<const Tensor> want);

}  // namespace fusescope::test
