#include "optimizer/dfp/constants.h"

#include <algorithm>

#include "model/kernel/evaluator.h"
#include "model/kernel/traversal.h"

namespace fusescope::dfp {

using kernel::Expr;

bool loadsOnlyConstants(const kernel::Program& program, const Expr& expr) {
  return std::ranges::all_of(loadsOf(expr),
                             [&](const Expr& load) { return program.stages[load->stage].constant.has_value(); });
}

Tensor lazyConstant(const kernel::Program& program, const Extents& extents, const Expr& body) {
  kernel::Program excerpt;
  const Expr moved = replaceLoads(
      body, [&](const Expr& load) { return excerpt.load(excerpt.add(program.stages[load->stage]), load->indices); });
  excerpt.outputs = {excerpt.add({.type = body->type, .extents = extents, .body = moved})};
  return Tensor::lazy(body->type, extents, [excerpt = std::move(excerpt)] { return evaluate(excerpt, {}).front(); });
}

}  // namespace fusescope::dfp
