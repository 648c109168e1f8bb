// Softmax(s (Q K') + mask) V -> Attention(Q, K, V, mask, scale = s), on tensors of [batch, heads, sequence, size].
// The scale may lie on Q, on K', on their product, or be split among them. The mask may be added, or be a condition
// under which the scores are replaced by a number so low that nothing is left of them.
//
// PyTorch guards rows that are wholly masked with Where(IsNaN(P), 0, P). Where the mask can give such a row, the guard
// is kept as the attribute `nan_to_zero`, which our lowering knows and an export spells out again after the node.

#include <algorithm>
#include <cmath>

#include "optimizer/rewrite/layouts.h"
#include "optimizer/rewrite/rules.h"
#include "model/numeric.h"

namespace fusescope::rewriting {
namespace {

struct Scores {
  const Node* product = nullptr;
  double scale = 1;
  std::vector<const Node*> nodes;
};

/// Steps back over multiplications and divisions by a number, as long as nothing else needs their results.
ValueId absorbScales(const Scope& scope, ValueId value, Scores& scores) {
  while (scope.soleReader(value)) {
    const Node* node = scope.producer(value);
    const auto product = scope.withNumber(node, "Mul");
    const auto step = product ? product : scope.withNumber(node, "Div");
    if (!step) break;
    scores.scale *= product ? step->number : 1 / step->number;
    scores.nodes.push_back(node);
    value = step->tensor;
  }
  return value;
}

std::optional<Scores> matchScores(const Scope& scope, ValueId value) {
  Scores scores;
  scores.product = scope.producer(absorbScales(scope, value, scores));
  if (!isBinary(scores.product, "MatMul")) return std::nullopt;
  scores.nodes.push_back(scores.product);
  return scores;
}

/// The Where of `Where(IsNaN(p), 0, p)`.
const Node* nanGuard(const Scope& scope, ValueId probabilities) {
  const Node* where = scope.reader(probabilities, "Where");
  const Node* test = where ? scope.producer(where->input(0), "IsNaN") : nullptr;
  const bool guards = test && test->input(0) == probabilities && where->input(2) == probabilities &&
                      scope.scalar(where->input(1)) == 0.0 && scope.broadcastsTo(where->input(1), probabilities);
  return guards ? where : nullptr;
}

std::optional<std::string> headsObstacle(const Scope& scope, std::initializer_list<ValueId> operands) {
  const Shape* first = scope.shape(*operands.begin());
  for (const ValueId operand : operands) {
    const Shape* shape = scope.shape(operand);
    const std::string& name = scope.value(operand).name;
    if (!shape || shape->size() != 4) return formatted("'{}' does not have four axes", name);
    if (!std::equal(shape->begin(), shape->begin() + 2, first->begin())) {
      return formatted("'{}' may be broadcast over the batch or the heads", name);
    }
  }
  return std::nullopt;
}


/// Whether the value is only ever picked from finite constants.
bool isFinite(const Scope& scope, ValueId value, int depth = 8) {
  if (const std::optional<double> number = scope.scalar(value)) return std::isfinite(*number);
  const Node* node = scope.producer(value);
  if (!node || depth == 0) return false;
  if (node->is("Where")) return isFinite(scope, node->input(1), depth - 1) && isFinite(scope, node->input(2), depth - 1);
  return (isAnyOf(node, "Expand Slice") || keepsOrder(scope, node)) && isFinite(scope, node->input(0), depth - 1);
}

/// The node that masks the scores, and what it works on.
struct Masking {
  const Node* node = nullptr;
  ValueId scores = none;
  ValueId mask = none;  ///< what is added, or the condition
  ValueId fill = none;  ///< what replaces the scores
};

Masking maskingOf(const Scope& scope, ValueId value) {
  const Node* node = scope.producer(value);
  if (isBinary(node, "Add")) {
    const ValueId scores = node->inputs[matchScores(scope, node->inputs[0]) ? 0 : 1];
    return {node, scores, otherInput(*node, scores)};
  }
  if (!node || !node->is("Where") || node->inputs.size() != 3) return {.scores = value};
  const int kept = scope.scalar(node->inputs[2]) ? 1 : 2;
  return {node, node->inputs[kept], node->inputs[0], node->inputs[3 - kept]};
}

std::optional<std::string> maskObstacle(const Scope& scope, const Masking& masking) {
  constexpr double swallowsAnyScore = -1e30;
  // Attention pads a mask that is shorter than the keys, where Add would broadcast it.
  if (scope.rank(masking.mask) < 2 || !scope.broadcastsTo(masking.mask, masking.scores) || scope.dim(masking.mask, -1) != scope.dim(masking.scores, -1)) {
    return formatted("the mask '{}' may not have one column for each key", scope.name(masking.mask));
  }
  if (masking.fill != none && (scope.rank(masking.fill) > scope.rank(masking.mask) || !(scope.scalar(masking.fill).value_or(0) < swallowsAnyScore))) {
    return formatted("'{}' is not low enough to stand for a masked score", scope.name(masking.fill));
  }
  return std::nullopt;
}

/// The mask as something to add.
ValueId addMask(const Scope& scope, Replacement& result, const Masking& masking) {
  if (masking.fill == none) return masking.mask;
  std::vector<ValueId> inputs = masking.node->inputs;
  const ValueId zero = result.weight("zero", tensorOfReals(scope.element(masking.fill), {}, std::vector<double>{0}));
  std::ranges::replace(inputs, masking.scores, zero);
  return result.copy(*masking.node, inputs).outputs[0];
}

Outcome matchAttention(const Scope& scope, const Node& softmax) {
  if (!scope.isNarrowFloat(softmax.outputs[0])) return NoMatch{};
  const Node* guard = nanGuard(scope, softmax.outputs[0]);
  const ValueId probabilities = (guard ? guard : &softmax)->outputs[0];
  const Node* mix = scope.reader(probabilities, "MatMul");
  if (!isBinary(mix, "MatMul") || mix->inputs[0] != probabilities) return NoMatch{};

  const Masking masking = maskingOf(scope, softmax.inputs[0]);
  std::optional<Scores> scores = matchScores(scope, masking.scores);
  if (!scores) return NoMatch{};
  const ValueId queries = absorbScales(scope, scores->product->inputs[0], *scores);
  const ValueId keys = absorbScales(scope, scores->product->inputs[1], *scores);

  if (const auto reason = headsObstacle(scope, {queries, keys, mix->inputs[1]})) return Refusal{*reason};
  const auto axis = softmax.attribute<std::int64_t>("axis", scope.opset < 13 ? 1 : -1);
  if (axis != -1 && axis != 3) return refuse("its Softmax is not over the keys");
  const auto scale = static_cast<float>(scores->scale);
  if (!std::isnormal(scale) || scale < 0) return refuse("its scale is not a positive number");
  if (const auto reason = masking.node ? maskObstacle(scope, masking) : std::nullopt) return Refusal{*reason};

  Replacement result(scope, {&softmax, mix});
  result.matched.append_range(scores->nodes);
  std::vector inputs{queries, result.add("Transpose", {keys}, {{"perm", Extents{0, 1, 3, 2}}}), mix->inputs[1]};
  Replacement::Attributes attributes{{"scale", scale}};
  if (masking.node) {
    result.matched.push_back(masking.node);
    inputs.push_back(addMask(scope, result, masking));
  }
  if (guard) result.matched.insert(result.matched.end(), {scope.producer(guard->inputs[0]), guard});
  if (guard && masking.node && !isFinite(scope, masking.fill == none ? masking.mask : masking.fill)) {
    attributes.push_back({"nan_to_zero", std::int64_t{1}});
  }
  return result.makes(*mix, "Attention", inputs, attributes);
}

}  // namespace

const Rule attention{
    .about = {.name = "attention",
              .description = "Scaled, masked dot-product attention becomes one Attention node.",
              .kind = Kind::Recognition,
              .example = R"(
        g (float[1,2,3,4] q, float[1,2,4,3] k, float[1,2,3,4] v, float[3,3] mask) => (float[1,2,3,4] y) <float half = {0.5}>
        { s = MatMul(q, k) t = Mul(s, half) m = Add(t, mask) p = Softmax(m) y = MatMul(p, v) })"},
    .roots = "Softmax",
    .match = matchAttention,
};

}  // namespace fusescope::rewriting
