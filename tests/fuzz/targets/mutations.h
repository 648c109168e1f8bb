#pragma once

#include <cstdint>
#include <ranges>

#include "tests/fuzz/targets/targets.h"

namespace fusescope::fuzz {

inline int below(std::size_t limit, Random& random) { return static_cast<int>((random() >> 4U) % limit); }

decltype(auto) anyOf(auto&& items, Random& random) { return items[below(std::ranges::size(items), random)]; }

/// One that is small, near `number`, or at the edge of a type.
std::int64_t awkwardInteger(std::int64_t number, Random& random);
double awkwardReal(Random& random);

/// For any text: changes a number, or removes, repeats or replaces a word, a line or what is in brackets.
std::string mutateTokens(std::string_view input, std::string_view other, Random& random);

/// For an ONNX model: changes a field, an attribute, a weight or the options. The result is in the binary form.
std::string mutateModel(std::string_view input, std::string_view other, Random& random);

}  // namespace fusescope::fuzz
