// Cast(Cast(x)) -> Cast(x) where the first one loses nothing. One that rounds has to stay: float32 -> float16 ->
// float32 is not the identity. CastLike(x, y) -> Cast(x), so that y need not exist.

#include "model/numeric.h"
#include "optimizer/rewrite/rules.h"

namespace fusescope::rewriting {
namespace {

bool isPlain(ElementType type) { return isNumeric(type) && !isNarrow(type); }

/// Whether every value survives, and stays the same kind of number.
bool isLossless(ElementType from, ElementType to) {
  if (!isPlain(from) || !isPlain(to)) return false;
  if (from == ElementType::Bool) return true;
  if (isFloat(from) != isFloat(to) || byteSize(to) <= byteSize(from)) return false;
  return isFloat(from) || isSignedInteger(to) || !isSignedInteger(from);
}

Outcome matchCasts(const Scope& scope, const Node& second) {
  const ElementType type = scope.element(second.outputs[0]);
  if (!isPlain(type)) return NoMatch{};
  const Replacement::Attributes to{{"to", std::int64_t{std::to_underlying(type)}}};
  if (second.is("CastLike")) return Replacement(scope, {&second}).makes(second, "Cast", {second.inputs[0]}, to);
  const Node* first = scope.producer(second.inputs[0], "Cast");
  if (!first || first->input(0) == none) return NoMatch{};
  const ValueId source = first->inputs[0];
  if (!isLossless(scope.element(source), scope.element(second.inputs[0]))) {
    return refuse("the cast to {} before it may change the value", nameOf(scope.element(second.inputs[0])));
  }
  if (scope.element(source) == type) return bypass(scope, second, source);
  return Replacement(scope, {&second}).makes(second, "Cast", {source}, to);
}

}  // namespace

const Rule casts{
    .about = {.name = "casts",
              .description = "A run of Casts becomes one, where the first loses nothing.",
              .kind = Kind::CleanUp,
              .example = R"(
        g (float16[4] x) => (double[4] y) { a = Cast<to=1>(x) y = Cast<to=11>(a) })"},
    .roots = "Cast CastLike",
    .match = matchCasts,
};

}  // namespace fusescope::rewriting
