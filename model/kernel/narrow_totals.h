#pragma once

#include "model/kernel/expr.h"

namespace fusescope::kernel {

/// Whether a Reduce takes its terms in order and rounds the total after each, as an accumulator of 16 bits does.
inline bool roundsEachTotal(const Expr::Node& reduce) {
  return reduce.combine == Op::Add && (reduce.type == ElementType::Float16 || reduce.type == ElementType::BFloat16);
}

}  // namespace fusescope::kernel
