// Softmax(s (Q K') + mask) V -> Attention(Q, K, V, mask, scale = s), on tensors of [batch, heads, sequence, size].
// The scale may lie on Q, on K', on their product, or be split among them.
//
// PyTorch guards rows that are wholly masked with Where(IsNaN(P), 0, P). Standard Attention has no such guard, so it is
// kept as the attribute `nan_to_zero`, which our lowering knows, and an export leaves the nodes as they are.

#include <cmath>

#include "optimizer/rewrite/rule.h"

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
    const bool divides = isBinary(node, "Div");
    if (!divides && !isBinary(node, "Mul")) break;
    const ValueId factor = divides || scope.constant(node->inputs[1]) ? node->inputs[1] : node->inputs[0];
    const std::optional<double> number = scope.scalar(factor);
    if (!number || !scope.broadcastsTo(factor, otherInput(*node, factor))) break;
    scores.scale *= divides ? 1 / *number : *number;
    scores.nodes.push_back(node);
    value = otherInput(*node, factor);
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

std::optional<std::string> maskObstacle(const Scope& scope, ValueId mask, ValueId scores) {
  const std::string& name = scope.value(mask).name;
  const Shape* shape = scope.shape(mask);
  // Attention pads a mask that is shorter than the keys, where Add would broadcast it.
  if (!shape || !scope.shape(scores) || shape->size() < 2 || !scope.broadcastsTo(mask, scores) ||
      shape->back() != scope.shape(scores)->back()) {
    return formatted("the mask '{}' may not have one column for each key", name);
  }
  if (scope.exporting && (*shape)[shape->size() - 2] != (*scope.shape(scores))[2]) {
    return formatted("ONNX Runtime needs a row of the mask '{}' for each query", name);
  }
  return std::nullopt;
}

Outcome matchAttention(const Scope& scope, const Node& softmax) {
  if (!softmax.is("Softmax") || softmax.input(0) == none || !scope.isNarrowFloat(softmax.outputs[0])) return NoMatch{};
  const Node* guard = nanGuard(scope, softmax.outputs[0]);
  const ValueId probabilities = (guard ? guard : &softmax)->outputs[0];
  const Node* mix = scope.reader(probabilities, "MatMul");
  if (!isBinary(mix, "MatMul") || mix->inputs[0] != probabilities) return NoMatch{};

  const Node* add = isBinary(scope.producer(softmax.inputs[0]), "Add") ? scope.producer(softmax.inputs[0]) : nullptr;
  ValueId scaled = softmax.inputs[0];
  if (add) scaled = add->inputs[matchScores(scope, add->inputs[0]) ? 0 : 1];
  std::optional<Scores> scores = matchScores(scope, scaled);
  if (!scores) return NoMatch{};
  const ValueId queries = absorbScales(scope, scores->product->inputs[0], *scores);
  const ValueId keys = absorbScales(scope, scores->product->inputs[1], *scores);

  if (const auto reason = headsObstacle(scope, {queries, keys, mix->inputs[1]})) return Refusal{*reason};
  const auto axis = softmax.attribute<std::int64_t>("axis", scope.opset < 13 ? 1 : -1);
  if (axis != -1 && axis != 3) return refuse("its Softmax is not over the keys");
  const auto scale = static_cast<float>(scores->scale);
  if (!std::isnormal(scale) || scale < 0) return refuse("its scale is not a positive number");
  if (guard && scope.exporting) return refuse("standard Attention has no guard against wholly masked rows");

  TensorType keyType = scope.value(keys).type;
  keyType.shape = {(*scope.shape(keys))[0], (*scope.shape(keys))[1], (*scope.shape(keys))[3], (*scope.shape(keys))[2]};
  Replacement replacement{
      .matched = {&softmax, mix},
      .last = mix,
      .op = "Attention",
      .inputs = {queries, Adapter{"keys", "Transpose", {{"perm", Extents{0, 1, 3, 2}}}, keys, keyType}, mix->inputs[1]},
      .attributes = {{"scale", scale}}};
  replacement.matched.insert(replacement.matched.end(), scores->nodes.begin(), scores->nodes.end());
  if (add) {
    if (const auto reason = maskObstacle(scope, otherInput(*add, scaled), scaled)) return Refusal{*reason};
    replacement.matched.push_back(add);
    replacement.inputs.emplace_back(otherInput(*add, scaled));
  }
  if (guard) {
    replacement.matched.insert(replacement.matched.end(), {scope.producer(guard->inputs[0]), guard});
    replacement.attributes.push_back({"nan_to_zero", std::int64_t{1}});
  }
  return replacement;
}

}  // namespace

const Rule attention{.name = "attention",
                     .description = "Scaled, masked dot-product attention becomes one Attention node.",
                     .match = matchAttention,
                     .sinceOpset = 23};

}  // namespace fusescope::rewriting
