#pragma once

#include <array>
#include <span>
#include <string_view>

#include "optimizer/plan.h"

namespace fusescope {

/// How ranks name the phases that nodes have, in the order of Cluster::Phase.
constexpr auto trainingPassNames = std::to_array<std::string_view>({"fwd", "bwd", "fil"});

/// The one of those that a node of a training step belongs to.
std::string_view passOf(const Node& node);
/// What is recomputed is work of the forward pass.
std::string_view passOf(Cluster::Phase phase);

/// Gives each cluster the phase of its nodes. One that is a recomputation stays so.
void assignPhases(const Graph& graph, std::span<Cluster> clusters);

}  // namespace fusescope
