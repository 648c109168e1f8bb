#include "optimizer/rewrite/layouts.h"

#include <algorithm>
#include <numeric>
#include <ranges>

namespace fusescope::rewriting {
namespace {

constexpr int boundsAreInputs = 10;
constexpr int axesAreInputs = 13;

std::optional<Stretch> partOfSplit(const Scope& scope, const Node& split, ValueId value) {
  Stretch part{split.input(0), scope.axisOf(split.input(0), split.attribute<std::int64_t>("axis", 0))};
  if (part.axis < 0) return std::nullopt;
  for (const ValueId output : split.outputs) {
    const std::optional<std::int64_t> size = scope.dim(output, part.axis).number();
    if (!size) break;
    part.start = std::exchange(part.end, part.end + *size);
    if (output == value) return part;
  }
  return std::nullopt;
}

}  // namespace

Extents orderOf(const Scope& scope, const Node* node) {
  if (!node || !node->is("Transpose")) return {};
  const auto* given = node->find<Extents>("perm");
  Extents plain(given ? given->size() : std::max<std::int64_t>(scope.rank(node->input(0)), 0));
  std::ranges::iota(plain, 0);
  if (!given) return {plain.rbegin(), plain.rend()};
  return std::ranges::is_permutation(*given, plain) ? *given : Extents();
}

Extents composed(const Extents& first, const Extents& second) {
  Extents order;
  for (const std::int64_t axis : second) order.push_back(first[axis]);
  return order;
}

Extents inverted(const Extents& order) {
  Extents inverse(order.size());
  for (const auto [place, axis] : std::views::enumerate(order)) inverse[axis] = place;
  return inverse;
}

bool keepsOrder(const Scope& scope, const Node* node) {
  if (isAnyOf(node, "Reshape Flatten Squeeze Unsqueeze")) return node->input(0) != none;
  Extents order = orderOf(scope, node);
  if (order.empty()) return false;
  std::erase_if(order, [&](std::int64_t axis) { return scope.dim(node->inputs[0], axis) == Dim(1); });
  return std::ranges::is_sorted(order);
}

std::optional<Extents> reshapeTarget(const Shape* from, const Shape& to) {
  Extents target;
  for (std::size_t axis = 0; axis < to.size(); ++axis) {
    if (to[axis] == Dim(0)) return std::nullopt;
    const bool isCopied = from && axis < from->size() && (*from)[axis] == to[axis];
    target.push_back(to[axis].number().value_or(isCopied ? 0 : -1));
  }
  return std::ranges::count(target, -1) <= 1 ? std::optional(target) : std::nullopt;
}

std::optional<std::vector<Cut>> cutsOf(const Scope& scope, const Node* node) {
  if (!node || !node->is("Slice")) return std::nullopt;
  const auto starts = scope.list(*node, 1, "starts");
  const auto ends = scope.list(*node, 2, "ends");
  const auto axes = scope.list(*node, 3, "axes");
  const auto steps = scope.list(*node, 4);
  if (!starts || !ends || !axes || !steps || ends->size() != starts->size()) return std::nullopt;
  std::vector<Cut> cuts;
  for (std::int64_t i = 0; i < std::ssize(*starts); ++i) {
    const std::int64_t axis = scope.axisOf(node->input(0), i < std::ssize(*axes) ? (*axes)[i] : i);
    if (axis < 0) return std::nullopt;
    cuts.push_back({axis, (*starts)[i], (*ends)[i], i < std::ssize(*steps) ? (*steps)[i] : 1});
  }
  return cuts;
}

std::optional<Stretch> stretchOf(const Scope& scope, ValueId value) {
  if (const Node* split = scope.splitter(value)) return partOfSplit(scope, *split, value);
  const Node* slice = scope.producer(value, "Slice");
  const auto cuts = cutsOf(scope, slice);
  if (!cuts) return std::nullopt;
  std::optional<Stretch> found;
  for (const Cut& cut : *cuts) {
    const Dim size = scope.dim(slice->inputs[0], cut.axis);
    if (cut.step != 1) return std::nullopt;
    if (size == scope.dim(value, cut.axis)) continue;
    const std::optional<std::int64_t> whole = size.number();
    if (found || !whole) return std::nullopt;
    const auto within = [&](std::int64_t place) {
      return std::clamp<std::int64_t>(place < 0 ? place + *whole : place, 0, *whole);
    };
    found = {slice->inputs[0], cut.axis, within(cut.start), within(cut.end)};
  }
  return found;
}

ValueId addTranspose(Replacement& replacement, ValueId input, const Extents& order) {
  if (std::ranges::is_sorted(order)) return input;
  return replacement.add("Transpose", {input}, {{"perm", order}});
}

ValueId addSlice(Replacement& replacement, ValueId input, const std::vector<Cut>& cuts) {
  const auto all = [&](std::int64_t Cut::* field) {
    return cuts | std::views::transform(field) | std::ranges::to<Extents>();
  };
  if (replacement.scope->opset < boundsAreInputs) {
    return replacement.add("Slice", {input},
                           {{"starts", all(&Cut::start)}, {"ends", all(&Cut::end)}, {"axes", all(&Cut::axis)}});
  }
  std::vector inputs{input, replacement.list("starts", all(&Cut::start)), replacement.list("ends", all(&Cut::end)),
                     replacement.list("axes", all(&Cut::axis))};
  if (std::ranges::any_of(cuts, [](const Cut& cut) { return cut.step != 1; })) {
    inputs.push_back(replacement.list("steps", all(&Cut::step)));
  }
  return replacement.add("Slice", inputs);
}

std::vector<ValueId> addSplit(Replacement& replacement, ValueId input, std::int64_t axis, const Extents& sizes) {
  if (replacement.scope->opset < axesAreInputs) {
    replacement.add("Split", {input}, {{"axis", axis}, {"split", sizes}});
  } else {
    replacement.add("Split", {input, replacement.list("sizes", sizes)}, {{"axis", axis}});
  }
  return replacement.outputs(sizes.size());
}

ValueId addWithAxes(Replacement& replacement, std::string op, ValueId input, const Extents& axes) {
  if (replacement.scope->opset < axesAreInputs) return replacement.add(std::move(op), {input}, {{"axes", axes}});
  return replacement.add(std::move(op), {input, replacement.list("axes", axes)});
}

ValueId asHeir(Replacement& replacement, ValueId value) {
  replacement.nodes.back().heirOf = replacement.matched.front();
  return value;
}

}  // namespace fusescope::rewriting
