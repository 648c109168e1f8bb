#pragma once

#include <optional>
#include <string>

#include "model/graph.h"

// Keys for finding what is the same. They are bytes, not text.

namespace fusescope::rewriting {

/// A tensor of at most this many elements is read without a thought.
constexpr std::int64_t fewElements = 64;

/// Its type, its extents and its elements.
std::string signatureOf(const Tensor& tensor);

/// Its operator and its attributes, in whatever order. Absent if one of those is a graph or a large tensor.
std::optional<std::string> signatureOf(const Node& node);

}  // namespace fusescope::rewriting
