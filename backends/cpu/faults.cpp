#include "backends/cpu/faults.h"

#include <algorithm>

#include "model/kernel/traversal.h"

namespace fusescope::cpu {
namespace {

bool readsDataUpTo(const kernel::Index& index, std::int64_t limit) {
  return std::ranges::any_of(index.terms(), [&](const kernel::Index::Term& term) {
    return (term.data && term.size == limit) || (term.operand && readsDataUpTo(*term.operand, limit));
  });
}

/// A cluster may hold several gathers, such as a word's and a position's embedding. Their tables' sizes tell them
/// apart.
NodeId gatherWithLimit(const Plan& plan, const Kernel& kernel, std::int64_t limit) {
  for (const kernel::Stage& stage : plan.schedule->program.stages) {
    if (!stage.body || !std::ranges::contains(plan.clusters[kernel.cluster].nodes, stage.node)) continue;
    bool found = false;
    forEachNode(stage.body, [&](const kernel::Expr& node) {
      for (const kernel::Index& index : node->indices) found = found || readsDataUpTo(index, limit);
    });
    if (found) return stage.node;
  }
  return kernel.node;
}

}  // namespace

Error explainFault(const Plan& plan, const Kernel& kernel, const Launch& launch, const Fault& fault) {
  if (fault.kind == Fault::Kind::IndexOutOfRange) {
    // Negative indices count from the end, and the kernel has added the size to them.
    const std::int64_t given = fault.index < 0 ? fault.index - fault.limit : fault.index;
    return plan.model.graph->nodes[gatherWithLimit(plan, kernel, fault.limit)].error(
        formatted("index {} is out of range for an axis of {}", given, fault.limit));
  }
  const std::string& cluster = plan.clusters[kernel.cluster].name;
  if (fault.index < 0 || launch.arguments[fault.index].kind != Argument::Kind::Stage) {
    return internalError("cluster '{}' went outside its tiles or its packed weights", cluster);
  }
  const Operand& operand = launch.operands[fault.index];
  const std::string& name = plan.schedule->program.stages[launch.arguments[fault.index].stage].name;
  if (operand.begin && operand.begin == operand.end)
    return internalError("cluster '{}' used '{}' outside its lifetime", cluster, name);
  return internalError("cluster '{}' went outside the bounds of '{}'", cluster, name);
}

}  // namespace fusescope::cpu
