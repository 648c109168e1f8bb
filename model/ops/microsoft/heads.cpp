#include "model/ops/microsoft/heads.h"

#include "model/kernel/traversal.h"
#include "model/ops/composition.h"

namespace fusescope::ops::microsoft {

std::int64_t headCount(const Call& call, std::string_view attribute) {
  const std::int64_t heads = call.integer(attribute);
  call.require(heads > 0 && std::in_range<int>(heads), "'{}' is {}", attribute, heads);
  return heads;
}

Dim headSize(const Call& call, const Dim& width, std::int64_t heads) {
  call.require(width.number().value_or(1) > 0 && !differ(width / heads * heads, width),
               "a width of {} does not split into {} heads", width.toString(), heads);
  return width / heads;
}

StageId splitHeads(Builder& builder, StageId joined, std::int64_t heads, std::int64_t size, std::int64_t start) {
  const Extents from = builder.extentsOf(joined);
  const Extents extents{from[0], heads, from[1], size};
  const Point at = axesOf(extents);
  return builder.stage(extents, builder.load(joined, {at[0], at[2], (at[1] * size) + at[3] + start}));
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

Dim attentionCost(const Shape& q, const Dim& keys, const Dim& valueSize) {
  return productOf(q, 0, 3) * keys * (q[3] + valueSize);
}

}  // namespace fusescope::ops::microsoft
