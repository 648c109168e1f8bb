#pragma once

#include <functional>
#include <stop_token>

#include "optimizer/draft.h"

namespace fusescope::memory {

/// Forms a model's kernels, and puts them in order.
using KernelFormer = std::function<Draft(Draft::Thrift)>;

/// A finished Draft, by the mix of strategies that is estimated to be quickest among those within the Recipe's budget.
/// If there is none, it is the one that needs least.
Draft planWithinBudget(const KernelFormer& form, const std::stop_token& stop);

}  // namespace fusescope::memory
