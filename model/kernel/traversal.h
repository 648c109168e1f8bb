#pragma once

#include <functional>
#include <vector>

#include "model/kernel/expr.h"

namespace fusescope::kernel {

/// Calls `visit` once for each distinct node, operands first, those inside indices that read data included.
void forEachNode(const Expr& expr, const std::function<void(const Expr&)>& visit);

/// The distinct Load nodes.
std::vector<Expr> loadsOf(const Expr& expr);

bool contains(const Expr& expr, Op op);
bool uses(const Expr& expr, int variable);

/// With each variable replaced by what `onVariable` gives for it.
Expr substitute(const Expr& expr, const std::function<Index(Variable)>& onVariable);

/// A stage's body at a point: axis i is replaced by point[i].
Expr at(const Expr& body, const Point& point);
Index at(const Index& index, const Point& point);

/// With each Load replaced by what `onLoad` gives for it, which may be the Load itself.
Expr replaceLoads(const Expr& expr, const std::function<Expr(const Expr&)>& onLoad);

}  // namespace fusescope::kernel
