// For Y = A B: dA = dY Bᵀ, and dB = Aᵀ dY.

#include "model/gradients/rule.h"

namespace fusescope::gradients {
namespace {

struct Factor {
  ValueId matrix = none;
  bool isTransposed = false;

  [[nodiscard]] Factor turned() const { return {matrix, !isTransposed}; }
};

ValueId productOfFactors(Writer& w, Factor left, Factor right, double alpha = 1) {
  return w.add("Gemm", {left.matrix, right.matrix},
               {{"alpha", static_cast<float>(alpha)},
                {"transA", std::int64_t{left.isTransposed ? 1 : 0}},
                {"transB", std::int64_t{right.isTransposed ? 1 : 0}}});
}

ValueId ofGemm(Writer& w, const Question& q) {
  if (q.slot == 2) return w.times(w.summedLike(q.dy, q.x()), q.call.real("beta", 1));
  const Factor a{q.input(0), q.call.flag("transA")};
  const Factor b{q.input(1), q.call.flag("transB")};
  const Factor left = q.slot == 0 ? Factor{q.dy} : a.turned();
  const Factor right = q.slot == 0 ? b.turned() : Factor{q.dy};
  const double alpha = q.call.real("alpha", 1);
  if ((q.slot == 0 ? a : b).isTransposed) return productOfFactors(w, right.turned(), left.turned(), alpha);
  return productOfFactors(w, left, right, alpha);
}

ValueId withLastAxesSwapped(Writer& w, ValueId matrices) {
  Extents order = countingUp(0, w.rank(matrices));
  std::swap(order[order.size() - 2], order.back());
  return w.transposed(matrices, order);
}

ValueId ofMatMul(Writer& w, const Question& q) {
  ValueId a = q.input(0);
  ValueId b = q.input(1);
  ValueId dy = q.dy;
  // A vector is a column on the right and a row on the left.
  const auto widen = [&](ValueId& vector, std::int64_t axis) {
    if (w.rank(vector) != 1) return;
    vector = w.add("Unsqueeze", {vector, w.list({axis})});
    dy = w.add("Unsqueeze", {dy, w.list({axis})});
  };
  widen(b, -1);
  widen(a, -2);

  if (q.slot == 0) return w.reshapedLike(w.summedLike(w.add("MatMul", {dy, withLastAxesSwapped(w, b)}), a), q.x());
  if (w.rank(b) > 2) return w.summedLike(w.add("MatMul", {withLastAxesSwapped(w, a), dy}), b);
  // One matrix for the whole batch: the product sums over the batch too, so no gradient is stored for each item.
  const auto rowsOf = [&](ValueId value) { return w.add("Flatten", {value}, {{"axis", std::int64_t{-1}}}); };
  const Factor left{rowsOf(a), true};
  return w.reshapedLike(productOfFactors(w, left, {rowsOf(dy)}), q.x());
}

}  // namespace

Rules matrixRules() { return {{"Gemm", ofGemm, 3}, {"MatMul", ofMatMul, 2}}; }

}  // namespace fusescope::gradients
