#include "model/ops/microsoft/heads.h"

#include "model/kernel/traversal.h"
#include "model/ops/composition.h"

namespace fusescope::ops::microsoft {

Dim headSize(const Call& call, const Dim& width, std::int64_t heads) {
  call.require(width.number().value_or(1) > 0 && mayDivide(heads, width), "a width of {} does not split into {} heads",
               width.toString(), heads);
  return width / heads;
}

StageId attend(Builder& builder, StageId q, StageId k, StageId v, StageId bias, double softcap) {
  std::vector<Attribute> attributes{{"softcap", static_cast<float>(softcap)}};
  if (const double scale = builder.real("scale", 0); scale != 0)
    attributes.push_back({"scale", static_cast<float>(scale)});
  return builder.transposed(compose(builder, "Attention", {q, k, v, bias}, std::move(attributes)), {0, 2, 1, 3});
}

StageId scoreBias(Builder& builder, const Extents& scores, const Element& formula) {
  const Expr body = formula(axesOf(scores));
  Extents extents = scores;
  for (int axis = 0; axis < 3; ++axis) {
    if (!kernel::uses(body, axis)) extents[axis] = 1;
  }
  return builder.stage(extents, body);
}

}  // namespace fusescope::ops::microsoft
