// A node reads the first of several equal weights, and the others go. Large ones are compared only for an export, which
// has to read them anyway.

#include "model/content_hash.h"
#include "model/system/files.h"
#include "optimizer/rewrite/rules.h"
#include "optimizer/rewrite/signatures.h"

namespace fusescope::rewriting {
namespace {

/// The first weight that has the same elements. It may be the weight itself.
ValueId firstEqual(const Scope& scope, ValueId id) {
  const Tensor* tensor = id == none || !scope.value(id).weight ? nullptr : scope.constant(id);
  if (!tensor || tensor->type() == ElementType::String) return id;
  if (tensor->size() <= fewElements) return scope.firstWith(signatureOf(*tensor), id);
  if (!scope.exporting) return id;
  const std::string_view bytes = asText(tensor->bytes());
  const auto isEqual = [&](ValueId other) { return other == id || asText(scope.constant(other)->bytes()) == bytes; };
  const ValueId alike =
      scope.firstWith(tensor->describe() + std::string(bytes.substr(bytes.size() / 2, fewElements)), id);
  if (isEqual(alike)) return alike;
  const ValueId same = scope.firstWith(tensor->describe() + contentHash(bytes), id);
  return isEqual(same) ? same : id;
}

Outcome matchDuplicates(const Scope& scope, const Node& node) {
  // Constant folding takes the weights of such a node away.
  if (scope.readsOnlyConstants(node)) return NoMatch{};
  std::vector<ValueId> inputs = node.inputs;
  for (ValueId& input : inputs) input = firstEqual(scope, input);
  return inputs == node.inputs ? Outcome(NoMatch{}) : rewired(scope, node, inputs);
}

}  // namespace

const Rule duplicateWeights{
    .about = {.name = "duplicate-weights",
              .description = "Weights with the same elements are stored once.",
              .kind = Kind::CleanUp,
              .example = R"(
        g (float[2] x) => (float[2] y) <float[2] a = {2, 3}, float[2] b = {2, 3}> { m = Mul(x, a) y = Add(m, b) })"},
    .match = matchDuplicates,
};

}  // namespace fusescope::rewriting
