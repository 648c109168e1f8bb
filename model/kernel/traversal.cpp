#include "model/kernel/traversal.h"

#include <unordered_map>
#include <unordered_set>

namespace fusescope::kernel {
namespace {

class Walker {
 public:
  explicit Walker(const std::function<void(const Expr&)>& visit) : m_visit(visit) {}

  void walk(const Expr& expr) {
    if (!m_seen.insert(expr.identity()).second) return;
    for (const Expr& operand : expr->operands) walk(operand);
    for (const Index& index : expr->indices) walk(index);
    m_visit(expr);
  }

 private:
  void walk(const Index& index) {
    for (const Index::Term& term : index.terms()) {
      if (term.operand) walk(*term.operand);
      if (term.data) walk(*term.data);
    }
  }

  const std::function<void(const Expr&)>& m_visit;
  std::unordered_set<const Expr::Node*> m_seen;
};

/// Builds an expression again from the bottom up. What was shared stays shared.
class Rebuilder {
 public:
  Rebuilder(std::function<Index(Variable)> onVariable, std::function<Expr(const Expr&)> onLoad)
      : m_onVariable(std::move(onVariable)), m_onLoad(std::move(onLoad)) {}

  Index rebuild(const Index& index) {
    if (!m_onVariable && !index.readsData()) return index;
    return index.rebuilt([&](Variable variable) { return m_onVariable ? m_onVariable(variable) : Index(variable); },
                         [&](const Expr& data) { return rebuild(data); });
  }

  Expr rebuild(const Expr& expr) {
    if (expr->op == Op::Constant) return expr;
    if (const auto known = m_done.find(expr.identity()); known != m_done.end()) return known->second;
    Expr::Node node = *expr;
    for (Expr& operand : node.operands) operand = rebuild(operand);
    for (Index& index : node.indices) index = rebuild(index);
    Expr result = node.op == Op::Guard ? guard(node.indices, node.bounds, node.operands[0], node.operands[1])
                                       : Expr(std::move(node));
    if (expr->op == Op::Load && m_onLoad) result = m_onLoad(result);
    return m_done[expr.identity()] = result;
  }

 private:
  std::function<Index(Variable)> m_onVariable;
  std::function<Expr(const Expr&)> m_onLoad;
  std::unordered_map<const Expr::Node*, Expr> m_done;
};

Rebuilder movingTo(const Point& point) {
  return {
      [&point](Variable variable) { return variable.id < std::ssize(point) ? point[variable.id] : Index(variable); },
      {}};
}

}  // namespace

void forEachNode(const Expr& expr, const std::function<void(const Expr&)>& visit) { Walker(visit).walk(expr); }

std::vector<Expr> loadsOf(const Expr& expr) {
  std::vector<Expr> loads;
  forEachNode(expr, [&](const Expr& node) {
    if (node->op == Op::Load) loads.push_back(node);
  });
  return loads;
}

bool contains(const Expr& expr, Op op) {
  bool found = false;
  forEachNode(expr, [&](const Expr& node) { found = found || node->op == op; });
  return found;
}

bool uses(const Expr& expr, int variable) {
  bool found = false;
  forEachNode(expr, [&](const Expr& node) {
    for (const Index& index : node->indices) found = found || index.uses(variable);
  });
  return found;
}

Expr substitute(const Expr& expr, const std::function<Index(Variable)>& onVariable) {
  return Rebuilder(onVariable, {}).rebuild(expr);
}

Expr at(const Expr& body, const Point& point) { return movingTo(point).rebuild(body); }

Index at(const Index& index, const Point& point) { return movingTo(point).rebuild(index); }

Expr replaceLoads(const Expr& expr, const std::function<Expr(const Expr&)>& onLoad) {
  return Rebuilder({}, onLoad).rebuild(expr);
}

}  // namespace fusescope::kernel
