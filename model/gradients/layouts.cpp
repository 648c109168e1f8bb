// Operators that only move elements. The gradient moves them back.

#include "model/gradients/rule.h"

namespace fusescope::gradients {
namespace {

ValueId ofReshape(Writer& w, const Question& q) { return w.reshapedLike(q.dy, q.x()); }

ValueId ofExpand(Writer& w, const Question& q) { return w.summedLike(q.dy, q.x()); }

ValueId ofTranspose(Writer& w, const Question& q) {
  const Extents order = q.call.integers("perm");
  if (order.empty()) return w.add("Transpose", {q.dy});
  Extents back(order.size());
  for (std::int64_t place = 0; place < std::ssize(order); ++place) back[order[place]] = place;
  return w.transposed(q.dy, back);
}

ValueId ofConcat(Writer& w, const Question& q) {
  const int axis = q.call.axis(q.call.integer("axis"), q.call.rank(0));
  std::int64_t start = 0;
  std::int64_t end = 0;
  for (std::size_t part = 0; part <= q.slot; ++part) {
    const auto size = q.call.shape(part)[axis].number();
    if (!size) throw w.refusal("it joins along an open dimension; fix that with --dim");
    start = std::exchange(end, end + *size);
  }
  return w.sliced(q.dy, {axis}, {start}, {end}, {1});
}

}  // namespace

Rules layoutRules() {
  return {
      {"Concat", ofConcat, Rule::allInputs},
      {"Expand", ofExpand},
      {"Flatten", ofReshape},
      {"Reshape", ofReshape},
      {"Squeeze", ofReshape},
      {"Transpose", ofTranspose},
      {"Unsqueeze", ofReshape},
  };
}

}  // namespace fusescope::gradients
