#include "optimizer/arithmetic/passes.h"

#include <unordered_map>

#include "optimizer/arithmetic/choices.h"
#include "optimizer/arithmetic/fast_math.h"
#include "optimizer/dfp/expressions.h"
#include "optimizer/gpu/placement.h"

namespace fusescope::arithmetic {
namespace {

using kernel::Expr;
using kernel::Op;

/// Gives an operation's replacement, or null to keep it.
using Replacer = std::function<Expr(const Expr&)>;

/// From the bottom up. What has nothing to replace stays the same expression.
Expr withReplacements(const Expr& expr, const Replacer& replace, std::unordered_map<const Expr::Node*, Expr>& done) {
  if (expr->operands.empty()) return expr;
  if (const auto known = done.find(expr.identity()); known != done.end()) return known->second;
  const Expr rebuilt =
      dfp::withOperands(expr, [&](const Expr& operand) { return withReplacements(operand, replace, done); });
  const Expr replacement = replace(rebuilt);
  return done[expr.identity()] = replacement ? replacement : rebuilt;
}

/// If that changes the stage, it gains the remark, and no library may compute its node.
void replaceInStage(Draft& draft, StageId id, std::string_view remark, const Replacer& replace) {
  kernel::Stage& stage = draft.stage(id);
  std::unordered_map<const Expr::Node*, Expr> done;
  const Expr body = withReplacements(stage.body, replace, done);
  if (body.identity() == stage.body.identity()) return;
  stage.body = draft.notes[id].lowered = body;
  draft.remarks[stage.node].emplace(remark);
  std::erase_if(draft.schedule.program.heavyOps,
                [&](const kernel::HeavyOp& call) { return draft.stage(call.outputs[0]).node == stage.node; });
}

Expr approximated(const Expr& call, bool onGpu) {
  if (!isFloat(call->type) || call->type == ElementType::Float64) return {};
  const auto by = [&](Expr (*function)(const Expr&)) {
    return cast(call->type, function(cast(ElementType::Float32, call->operands[0])));
  };
  switch (call->op) {
    case Op::Exp: return onGpu ? Expr() : by(fastExp);
    case Op::Log: return onGpu ? Expr() : by(fastLog);
    case Op::Erf: return by(fastErf);
    case Op::Tanh: return by(fastTanh);
    default: return {};
  }
}

/// `Unknown` unless the node's first input is a float of 16 bits.
ElementType sixteenBitTypeOf(const Graph& graph, const Node& node) {
  const ElementType type = node.input(0) == none ? ElementType::Unknown : graph.values[node.input(0)].type.element;
  return isFloat(type) && byteSize(type) == 2 ? type : ElementType::Unknown;
}

}  // namespace

void useFastMath(Draft& draft) {
  for (StageId id = 0; id < draft.stageCount(); ++id) {
    const NodeId node = draft.stage(id).node;
    if (!draft.stage(id).body || node == none || !hasFastMath(draft.graph.nodes[node], draft.recipe.precisions))
      continue;
    const bool onGpu = gpu::isOnGpu(draft, node);
    replaceInStage(draft, id, "fast math", [onGpu](const Expr& call) { return approximated(call, onGpu); });
  }
}

void narrowSums(Draft& draft) {
  for (StageId id = 0; id < draft.stageCount(); ++id) {
    if (!draft.stage(id).body || draft.stage(id).node == none) continue;
    const Node& node = draft.graph.nodes[draft.stage(id).node];
    const ElementType type = sixteenBitTypeOf(draft.graph, node);
    if (type == ElementType::Unknown || !hasNarrowSums(node, draft.recipe.precisions)) continue;
    replaceInStage(draft, id, "16-bit sums", [type](const Expr& sum) {
      if (sum->op != Op::Reduce || sum->combine != Op::Add || sum->type != ElementType::Float32) return Expr();
      return cast(sum->type, reduce(Op::Add, sum->variables, cast(type, sum->operands[0])));
    });
  }
}

void describeArithmetic(const Draft& draft, std::span<Cluster> clusters) {
  for (Cluster& cluster : clusters) {
    std::set<std::string> remarks;
    for (const NodeId node : cluster.nodes) {
      if (const auto found = draft.remarks.find(node); found != draft.remarks.end())
        remarks.insert_range(found->second);
    }
    for (const std::string& remark : remarks) cluster.implementation += ", " + remark;
  }
}

}  // namespace fusescope::arithmetic
