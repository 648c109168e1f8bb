#pragma once

#include <string_view>
#include <vector>

#include "optimizer/decision.h"
#include "optimizer/options.h"

namespace fusescope {

/// What the nodes of Tuning::nodes are chosen for.
constexpr std::string_view tunedNodeMark = "tune";

/// The options of Recipe::tuning, and `advice`.
std::vector<Option> tuningOptions();

/// As Tuning::kinds has them, in the order of Knob::Kind.
std::span<const std::string_view> knobKindNames();

/// The values of a Knob of the kind Implementation.
std::span<const std::string_view> implementationNames();

}  // namespace fusescope
