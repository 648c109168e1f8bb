#pragma once

#include <array>
#include <string_view>

namespace fusescope::dfp {

/// A way of joining nodes into clusters, which the user can switch off like a rewrite.
struct Rule {
  std::string_view name;
  std::string_view description;
};

inline constexpr Rule epilogues{"epilogues",
                                "A convolution or matrix product takes in the element-wise work after it."};
inline constexpr Rule loopNests{
    "loop-nests", "Element-wise, pooling, normalizing and reducing layers share one loop nest over cache-sized tiles."};
inline constexpr Rule views{"views", "Reshape, Transpose, Slice and Split are read in place instead of being copied."};
inline constexpr Rule concatInPlace{"concat-in-place", "The inputs of a Concat are written straight into its result."};

inline constexpr std::array rules{epilogues, loopNests, views, concatInPlace};

}  // namespace fusescope::dfp
