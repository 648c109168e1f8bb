// Slice(Slice(x)) -> Slice(x), and Slices that share out a whole axis between them -> one Split.

#include <algorithm>

#include "optimizer/rewrite/layouts.h"
#include "optimizer/rewrite/rules.h"

namespace fusescope::rewriting {
namespace {

/// False if the bounds of the two cuts depend on the size of their axis.
bool narrow(Cut& first, const Cut& second) {
  constexpr std::int64_t beyondAny = INT64_MAX / 4;
  if (first.step != 1 || second.step < 1 || std::min({first.start, first.end, second.start, second.end}) < 0)
    return false;
  const std::int64_t base = std::min(first.start, beyondAny);
  first = {first.axis, base + std::min(second.start, beyondAny),
           second.end >= beyondAny ? first.end : std::min(first.end, base + second.end), second.step};
  return true;
}

Outcome mergeSlices(const Scope& scope, const Node& first, const Node& second) {
  auto cuts = cutsOf(scope, &first);
  const auto further = cutsOf(scope, &second);
  if (!cuts || !further) return NoMatch{};
  for (const Cut& cut : *further) {
    const auto earlier = std::ranges::find(*cuts, cut.axis, &Cut::axis);
    if (earlier == cuts->end()) {
      cuts->push_back(cut);
    } else if (!narrow(*earlier, cut)) {
      return refuse("both cut axis {}, and one counts from its end or skips elements", cut.axis);
    }
  }
  Replacement result(scope, {&second});
  return result.gives(second.outputs[0], asHeir(result, addSlice(result, first.inputs[0], *cuts)));
}

Outcome shareOut(const Scope& scope, const Node& slice) {
  const std::optional<Stretch> own = stretchOf(scope, slice.outputs[0]);
  if (!own || scope.firstWith(formatted("{} {}", own->source, own->axis), scope.idOf(slice)) != scope.idOf(slice))
    return NoMatch{};
  std::multimap<std::int64_t, std::pair<std::int64_t, const Node*>> byStart;
  for (const Node* sibling : scope.readers(own->source, "Slice")) {
    const std::optional<Stretch> part = stretchOf(scope, sibling->outputs[0]);
    if (part && part->axis == own->axis && part->end > part->start)
      byStart.emplace(part->start, std::pair(part->end, sibling));
  }
  std::vector<const Node*> parts;
  Extents sizes;
  std::int64_t end = 0;
  for (auto next = byStart.lower_bound(0); next != byStart.end() && next->first == end;
       next = byStart.lower_bound(end)) {
    end = next->second.first;
    sizes.push_back(end - next->first);
    parts.push_back(next->second.second);
  }
  if (parts.size() < 2 || scope.dim(own->source, own->axis) != Dim(end)) return NoMatch{};
  Replacement result(scope, parts);
  const std::vector<ValueId> outputs = addSplit(result, own->source, own->axis, sizes);
  asHeir(result, none);
  for (std::size_t i = 0; i < parts.size(); ++i) result.gives(parts[i]->outputs[0], outputs[i]);
  return result;
}

Outcome matchSlices(const Scope& scope, const Node& slice) {
  const Node* first = scope.producer(slice.inputs[0], "Slice");
  return first ? mergeSlices(scope, *first, slice) : shareOut(scope, slice);
}

}  // namespace

const Rule slices{
    .about = {.name = "slices",
              .description = "A run of Slices becomes one, and Slices that share out an axis become a Split.",
              .kind = Kind::CleanUp,
              .example = R"(
        g (float[4,4] x) => (float[2,2] y) <int64[1] zero = {0}, int64[1] one = {1}, int64[1] two = {2}>
        { a = Slice(x, zero, two, zero) y = Slice(a, zero, two, one) })"},
    .roots = "Slice",
    .match = matchSlices,
};

}  // namespace fusescope::rewriting
