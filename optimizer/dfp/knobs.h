#pragma once

#include <string>
#include <vector>

#include "optimizer/draft.h"

// The keys and values of the CPU's knobs. Recipes and knowledge bases hold them, so their spelling must stay.

namespace fusescope::dfp {

/// "1x3136x64"
std::string sizesText(const Extents& sizes);

/// What a kernel computes, without its names and its tiles: equal for kernels that are best built alike.
std::string shapeKey(const Draft& draft, const Kernel& launch);

/// Draft::choose() among sizes, the likeliest first. One that does not divide `whole`, if that is given, ends in "~".
Extents chooseSizes(Draft& draft, Knob::Kind kind, std::string key, const std::vector<Extents>& candidates, NodeId node,
                    const Extents& whole = {});

}  // namespace fusescope::dfp
