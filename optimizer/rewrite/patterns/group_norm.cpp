// A tensor is reshaped into groups of channels, normalized, reshaped back, scaled and shifted -> GroupNormalization.
// PyTorch normalizes with InstanceNormalization. TensorFlow spells it out with means, and has the channels last.

#include <algorithm>
#include <numeric>

#include "optimizer/rewrite/layouts.h"
#include "optimizer/rewrite/normalization.h"
#include "optimizer/rewrite/rules.h"
#include "optimizer/rewrite/uniform.h"

namespace fusescope::rewriting {
namespace {

/// The extents that a parameter has where it holds one value for each channel.
Extents byChannel(const Scope& scope, ValueId x, std::int64_t first, std::int64_t last) {
  Extents extents(scope.rank(x), 1);
  for (std::int64_t axis = first; axis <= last; ++axis) extents[axis] = scope.dim(x, axis).number().value_or(-1);
  return extents;
}

/// Whether the value is a constant that has these extents, once it is padded to their rank.
bool isConstantOf(const Scope& scope, ValueId value, const Extents& extents) {
  const Tensor* tensor = scope.constant(value);
  return tensor && tensor->size() == elementCount(extents) && tensor->extents().size() <= extents.size() &&
         std::equal(tensor->extents().rbegin(), tensor->extents().rend(), extents.rbegin());
}

Replacement groupNormalization(const Scope& scope, const Normalization& found, ValueId x, std::int64_t axis,
                               std::int64_t groups) {
  Replacement result(scope, found.nodes);
  const Extents channels{scope.dim(x, axis).number().value_or(0)};
  const auto parameter = [&](ValueId given, double otherwise) {
    if (given == none)
      return result.weight(scope.name(x) + "_uniform", uniformTensor(scope.element(x), channels, otherwise));
    return result.weight(scope.name(given), scope.constant(given)->reshaped(channels));
  };
  Extents order(scope.rank(x));
  std::ranges::iota(order, 0);
  std::rotate(order.begin() + 1, order.begin() + axis, order.begin() + axis + 1);
  const ValueId input = addTranspose(result, x, order);
  const ValueId output = result.put("GroupNormalization", {input, parameter(found.scale, 1), parameter(found.shift, 0)},
                                    {{"num_groups", groups}, {"epsilon", found.epsilon}});
  return result.gives(found.last->outputs[0], addTranspose(result, output, inverted(order)));
}

/// `over` are the axes of the grouped tensor that are normalized.
Outcome ungrouped(const Scope& scope, Normalization found, const Extents& over) {
  const Node* group = scope.producer(found.x, "Reshape");
  const Node* back = scope.reader(found.last->outputs[0], "Reshape");
  if (!group || !back || !scope.sameShape(group->input(0), back->outputs[0]) || over.empty()) return NoMatch{};
  const ValueId x = group->inputs[0];
  const std::int64_t rank = scope.rank(found.x);
  // All axes but the batch and the groups are normalized.
  const std::int64_t groupAxis = over[0] == 2 ? 1 : rank - 2;
  if (std::ssize(over) != rank - 2 || over[0] == 0 || std::ranges::contains(over, groupAxis) || scope.rank(x) < 3)
    return NoMatch{};
  const std::int64_t axis = over[0] == 2 ? 1 : scope.rank(x) - 1;
  const auto groups = scope.dim(found.x, groupAxis).number();
  const auto channels = scope.dim(x, axis).number();
  if (!groups || !channels || *groups < 1 || *channels % *groups != 0 || scope.dim(x, 0) != scope.dim(found.x, 0) ||
      (axis != 1 && scope.dim(found.x, -1) != Dim(*channels / *groups))) {
    return refuse("the groups of '{}' may not be whole channels", scope.name(x));
  }
  const bool hasChannelAxes = scope.dim(found.x, groupAxis + 1) == Dim(*channels / *groups);
  for (const ValueId given : {found.scale, found.shift}) {
    if (given == none ||
        (hasChannelAxes && isConstantOf(scope, given, byChannel(scope, found.x, groupAxis, groupAxis + 1))))
      continue;
    return refuse("'{}' does not hold one value for each channel", scope.name(given));
  }
  found.nodes.push_back(found.last = back);
  const auto fits = [&](ValueId parameter) { return isConstantOf(scope, parameter, byChannel(scope, x, axis, axis)); };
  if (found.scale == none && found.shift == none) found.scale = found.absorb(scope, "Mul", fits);
  if (found.shift == none) found.shift = found.absorb(scope, "Add", fits);
  return groupNormalization(scope, found, x, axis, *groups);
}

Outcome matchGroupNorm(const Scope& scope, const Node& root) {
  if (!root.is("InstanceNormalization")) {
    const std::optional<Normalization> found = Normalization::around(scope, root);
    return found && found->isCentred ? ungrouped(scope, *found, found->axes(scope)) : NoMatch{};
  }
  if (!scope.fitsFloat32(root.inputs[0]) || uniformOf(scope, root.input(1)) != 1.0 ||
      uniformOf(scope, root.input(2)) != 0.0)
    return NoMatch{};
  Extents over;
  for (std::int64_t axis = 2; axis < scope.rank(root.inputs[0]); ++axis) over.push_back(axis);
  return ungrouped(
      scope, {.x = root.inputs[0], .epsilon = root.attribute("epsilon", 1e-5F), .last = &root, .nodes = {&root}}, over);
}

}  // namespace

const Rule groupNorm{
    .about = {.name = "group-norm",
              .description =
                  "A normalization of channels that are reshaped into groups becomes one GroupNormalization.",
              .kind = Kind::Recognition,
              .example = R"(
        g (float[1,4,3,3] x, float[4,1,1] w) => (float[1,4,3,3] y)
        <int64[3] groups = {0, 2, -1}, int64[4] back = {1, 4, 3, 3}, float[2] ones = {1, 1}, float[2] zeros = {0, 0}>
        { a = Reshape(x, groups) n = InstanceNormalization(a, ones, zeros) b = Reshape(n, back) y = Mul(b, w) })"},
    .roots = "InstanceNormalization Sqrt Pow",
    .match = matchGroupNorm,
};

}  // namespace fusescope::rewriting
