// Reshape(Reshape(x)) -> Reshape(x). Flatten, Squeeze, Unsqueeze and a Transpose that moves only axes of size 1 count
// as Reshapes too.

#include <algorithm>

#include "optimizer/rewrite/layouts.h"
#include "optimizer/rewrite/rules.h"

namespace fusescope::rewriting {
namespace {

/// The places of the axes of size 1 that `longer` has beyond those of `shorter`, if that is all that they differ in.
std::optional<Extents> addedAxes(const Shape* shorter, const Shape* longer) {
  if (!shorter || !longer) return std::nullopt;
  Extents added;
  std::size_t next = 0;
  for (std::int64_t axis = 0; axis < std::ssize(*longer); ++axis) {
    if (next < shorter->size() && (*shorter)[next] == (*longer)[axis]) {
      ++next;
    } else if ((*longer)[axis] == Dim(1)) {
      added.push_back(axis);
    } else {
      return std::nullopt;
    }
  }
  return next == shorter->size() ? std::optional(added) : std::nullopt;
}

/// Whether a Reshape's second input is sure to hold no 0, which copies an extent from the first.
bool copiesNoExtent(const Scope& scope, const Node& reshape) {
  if (reshape.attribute<std::int64_t>("allowzero", 0) != 0) return true;
  if (const Tensor* target = scope.constant(reshape.inputs[1])) return !std::ranges::contains(target->toIntegers(), 0);
  const auto& sizes = scope.value(reshape.inputs[1]).symbolic;
  return sizes && std::ranges::all_of(*sizes, [](const Dim& size) { return size == Dim(-1) || size.isAtLeast(1); });
}

Outcome matchReshapes(const Scope& scope, const Node& second) {
  const Node* first = scope.producer(second.inputs[0]);
  if (!keepsOrder(scope, first) || !keepsOrder(scope, &second)) return NoMatch{};
  const ValueId source = first->inputs[0];
  const ValueId result = second.outputs[0];
  if (scope.sameShape(source, result)) return bypass(scope, second, source);
  if (second.is("Reshape") && second.input(1) != none && copiesNoExtent(scope, second))
    return rewired(scope, second, {source, second.inputs[1]});

  Replacement merged(scope, {&second});
  if (const auto axes = addedAxes(scope.shape(source), scope.shape(result))) {
    return merged.gives(result, asHeir(merged, addWithAxes(merged, "Unsqueeze", source, *axes)));
  }
  if (const auto axes = addedAxes(scope.shape(result), scope.shape(source))) {
    return merged.gives(result, asHeir(merged, addWithAxes(merged, "Squeeze", source, *axes)));
  }
  const auto target = scope.shape(result) ? reshapeTarget(scope.shape(source), *scope.shape(result)) : std::nullopt;
  if (!target) return refuse("its shape takes open dimensions from '{}'", scope.name(second.inputs[0]));
  return merged.makes(second, "Reshape", {source, merged.list("shape", *target)});
}

}  // namespace

const Rule reshapes{
    .about = {.name = "reshapes",
              .description = "A run of Reshapes, Squeezes and the like becomes one.",
              .kind = Kind::CleanUp,
              .example = R"(
        g (float[2,3,4] x) => (float[4,6] y) <int64[2] s = {4, 6}> { a = Flatten(x) y = Reshape(a, s) })"},
    .roots = "Reshape Flatten Squeeze Unsqueeze Transpose",
    .match = matchReshapes,
};

}  // namespace fusescope::rewriting
