#pragma once

#include "optimizer/draft.h"

namespace fusescope {

/// The rule of the Decisions that mark the nodes with 2:4 weights.
constexpr std::string_view sparsityRule = "sparsity";

/// Lowers the model so that its 2:4 weights are stages that unpack them. Only their packed forms are constants.
Draft draftWithPackedWeights(const Model& specialized, const Recipe& recipe, const Target& target);

}  // namespace fusescope
