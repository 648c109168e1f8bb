#pragma once

#include <array>

#include "optimizer/fusion/fusion_switch.h"

namespace fusescope::dfp {

/// A way of joining nodes into clusters, which the user can switch off like a rewrite.
using Rule = FusionSwitch;

inline constexpr Rule epilogues{
    .name = "epilogues",
    .description = "A convolution or matrix product takes in the element-wise work after it.",
    .kind = Rule::Kind::Clustering,
    .example = R"(
        g (float[1,4,8,8] x, float[4,4,1,1] w) => (float[1,4,8,8] y) { c = Conv(x, w) s = Add(c, x) y = Relu(s) })"};

inline constexpr Rule loopNests{
    .name = "loop-nests",
    .description = "Element-wise, pooling, normalizing and reducing layers share one loop nest over cache-sized tiles.",
    .kind = Rule::Kind::Clustering,
    .example = R"(
        g (float[1,4,8,8] x) => (float[1,4,4,4] y)
        { r = Relu(x) p = MaxPool<kernel_shape=[2,2], strides=[2,2]>(r) y = Tanh(p) })"};

inline constexpr Rule views{
    .name = "views",
    .description = "Reshape, Transpose, Slice and Split are read in place instead of being copied.",
    .kind = Rule::Kind::Clustering,
    .example = "g (float[4,8] x) => (float[8,4] y) { t = Transpose(x) y = Relu(t) }"};

inline constexpr Rule concatInPlace{
    .name = "concat-in-place",
    .description = "The inputs of a Concat are written straight into its result.",
    .kind = Rule::Kind::Clustering,
    .example = "g (float[4,8] x) => (float[8,8] y) { a = Relu(x) b = Tanh(x) y = Concat<axis=0>(a, b) }"};

inline constexpr Rule depthFirst{.name = "depth-first",
                                 .description =
                                     "Convolutions and products in a row take turns on a few lines, so that what lies "
                                     "between them stays in the cache.",
                                 .kind = Rule::Kind::Clustering,
                                 .example = R"(
        g (float[1,4,256,256] x, float[32,4,1,1] u, float[32,1,3,3] v, float[4,32,1,1] w) => (float[1,4,256,256] y)
        { a = Conv(x, u) b = Conv<group=32, pads=[1,1,1,1]>(a, v) y = Conv(b, w) })"};

inline constexpr std::array rules{epilogues, loopNests, views, concatInPlace, depthFirst};

}  // namespace fusescope::dfp
