// Softmax(s (Q K') + mask) V -> Attention(Q, K, V, mask, scale = s), on tensors of [batch, heads, sequence, size].
// The scale may lie on Q, on K', on their product, or be split among them. The mask may be added, or be a condition
// under which the scores are replaced by a number so low that nothing is left of them.
// The products may have the batch and the heads as one axis, and tf2onnx has the scores with a row for each key.
//
// PyTorch guards rows that are wholly masked with Where(IsNaN(P), 0, P). Where the mask can give such a row, the guard
// is kept as the attribute `nan_to_zero`, which our lowering knows and an export spells out again after the node.

#include <algorithm>
#include <cmath>
#include <numeric>

#include "model/numeric.h"
#include "optimizer/rewrite/layouts.h"
#include "optimizer/rewrite/rules.h"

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

bool haveSameMatrices(const Scope& scope, ValueId a, ValueId b) {
  return scope.dim(a, -1) == scope.dim(b, -1) && scope.dim(a, -2) == scope.dim(b, -2);
}

std::optional<Scores> matchScores(const Scope& scope, ValueId value) {
  Scores scores;
  value = absorbScales(scope, value, scores);
  if (const Node* reshape = scope.producer(value, "Reshape");
      reshape && haveSameMatrices(scope, reshape->input(0), value)) {
    scores.nodes.push_back(reshape);
    value = absorbScales(scope, reshape->inputs[0], scores);
  }
  scores.product = scope.producer(value);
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

/// The way from the probabilities to their product with the values.
struct Mixing {
  const Node* product = nullptr;
  bool isTurned = false;  ///< rows and columns change places on it
  std::vector<const Node*> nodes;
};

/// Whether a Transpose only swaps the last two axes that are longer than 1.
bool turnsMatrices(const Scope& scope, const Node& node) {
  Extents order = orderOf(scope, &node);
  std::erase_if(order, [&](std::int64_t axis) { return scope.dim(node.inputs[0], axis) == Dim(1); });
  if (order.size() < 2) return false;
  std::swap(order.back(), order[order.size() - 2]);
  return std::ranges::is_sorted(order);
}

std::optional<Mixing> matchMixing(const Scope& scope, ValueId probabilities) {
  constexpr std::size_t mostViews = 4;
  Mixing mixing;
  Shape matrix{scope.dim(probabilities, -2), scope.dim(probabilities, -1)};
  ValueId value = probabilities;
  while (!scope.reader(value, "MatMul")) {
    const Node* view = scope.soleReader(value);
    if (!view || view->input(0) != value || mixing.nodes.size() == mostViews) return std::nullopt;
    if (!keepsOrder(scope, view)) {
      // Reshapes before it must have left the matrices whole.
      Shape longer = scope.shape(value) ? *scope.shape(value) : Shape();
      std::erase(longer, Dim(1));
      if (longer.size() < 2 || !turnsMatrices(scope, *view) || Shape(longer.end() - 2, longer.end()) != matrix)
        return std::nullopt;
      mixing.isTurned = !mixing.isTurned;
      std::swap(matrix[0], matrix[1]);
    }
    mixing.nodes.push_back(view);
    value = view->outputs[0];
  }
  mixing.product = scope.reader(value, "MatMul");
  const bool isWhole = value == probabilities || matrix == Shape{scope.dim(value, -2), scope.dim(value, -1)};
  return isBinary(mixing.product, "MatMul") && mixing.product->inputs[0] == value && isWhole ? std::optional(mixing)
                                                                                             : std::nullopt;
}

std::optional<std::string> headsObstacle(const Scope& scope, ValueId scores, std::initializer_list<ValueId> operands) {
  const bool hasHeads = scope.rank(scores) == 4;
  if (!hasHeads && scope.rank(scores) != 3)
    return formatted("'{}' does not have three or four axes", scope.name(scores));
  for (const ValueId operand : operands) {
    const bool fits =
        scope.rank(operand) == 4
            ? hasHeads && scope.dim(operand, 0) == scope.dim(scores, 0) && scope.dim(operand, 1) == scope.dim(scores, 1)
            : scope.rank(operand) == 3 && (!hasHeads || scope.dim(scores, 1).number()) &&
                  scope.dim(operand, 0) == scope.dim(scores, 0) * (hasHeads ? scope.dim(scores, 1) : Dim(1));
    if (!fits) return formatted("'{}' may be broadcast over the batch or the heads", scope.name(operand));
  }
  return std::nullopt;
}

/// The matrices in a value of `rank` axes, under other leading axes.
ValueId addLeadingAxes(Replacement& result, ValueId value, std::int64_t rank, const Extents& leading) {
  const ValueId matrix = addSlice(result, result.add("Shape", {value}), {{0, rank - 2, rank}});
  return result.add(
      "Reshape", {value, result.add("Concat", {result.list("heads", leading), matrix}, {{"axis", std::int64_t{0}}})});
}

ValueId addTurn(Replacement& result, ValueId value, std::int64_t rank) {
  Extents order(rank);
  std::ranges::iota(order, 0);
  std::swap(order[rank - 1], order[rank - 2]);
  return addTranspose(result, value, order);
}

/// Whether the value is only ever picked from finite constants.
bool isFinite(const Scope& scope, ValueId value, int depth = 8) {
  if (const std::optional<double> number = scope.scalar(value)) return std::isfinite(*number);
  const Node* node = scope.producer(value);
  if (!node || depth == 0) return false;
  if (node->is("Where"))
    return isFinite(scope, node->input(1), depth - 1) && isFinite(scope, node->input(2), depth - 1);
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

std::optional<std::string> maskObstacle(const Scope& scope, const Masking& masking, std::int64_t keyAxis) {
  constexpr double swallowsAnyScore = -1e30;
  // Attention pads a mask that is shorter than the keys, where Add would broadcast it.
  if (scope.rank(masking.mask) < 2 || !scope.broadcastsTo(masking.mask, masking.scores) ||
      scope.dim(masking.mask, keyAxis) != scope.dim(masking.scores, keyAxis)) {
    return formatted("the mask '{}' may not have one column for each key", scope.name(masking.mask));
  }
  if (masking.fill != none && (scope.rank(masking.fill) > scope.rank(masking.mask) ||
                               !(scope.scalar(masking.fill).value_or(0) < swallowsAnyScore))) {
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
  if (!scope.fitsFloat32(softmax.outputs[0])) return NoMatch{};
  const Node* guard = nanGuard(scope, softmax.outputs[0]);
  const std::optional<Mixing> mixing = matchMixing(scope, (guard ? guard : &softmax)->outputs[0]);
  const Masking masking = maskingOf(scope, softmax.inputs[0]);
  std::optional<Scores> scores = mixing ? matchScores(scope, masking.scores) : std::nullopt;
  if (!mixing || !scores) return NoMatch{};
  const ValueId left = absorbScales(scope, scores->product->inputs[0], *scores);
  const ValueId right = absorbScales(scope, scores->product->inputs[1], *scores);
  const ValueId values = mixing->product->inputs[1];

  const ValueId weights = mixing->product->inputs[0];
  if (const auto reason = headsObstacle(scope, masking.scores, {left, right, weights, values})) return Refusal{*reason};
  if (scope.rank(left) != scope.rank(right) || scope.rank(weights) != scope.rank(values)) return NoMatch{};
  const std::int64_t rank = scope.rank(masking.scores);
  const std::int64_t keyAxis = mixing->isTurned ? -2 : -1;
  const std::int64_t axis =
      scope.axisOf(masking.scores, softmax.attribute<std::int64_t>("axis", scope.opset < 13 ? 1 : -1));
  if (axis != rank + keyAxis || (mixing->isTurned && scope.opset < 13))
    return refuse("its Softmax is not over the keys");
  const auto scale = static_cast<float>(scores->scale);
  if (!std::isnormal(scale) || scale < 0) return refuse("its scale is not a positive number");
  if (const auto reason = masking.node ? maskObstacle(scope, masking, keyAxis) : std::nullopt) return Refusal{*reason};

  Replacement result(scope, {&softmax, mixing->product});
  result.matched.append_range(scores->nodes);
  result.matched.append_range(mixing->nodes);
  const Extents heads{-1, rank == 4 ? scope.dim(masking.scores, 1).number().value_or(0) : 1};
  const auto byHeads = [&](ValueId value, ValueId like) {
    return scope.rank(like) == 4 ? value : addLeadingAxes(result, value, 3, heads);
  };
  std::vector inputs{byHeads(left, left), byHeads(addTurn(result, right, scope.rank(right)), right),
                     byHeads(values, values)};
  if (mixing->isTurned) std::swap(inputs[0], inputs[1]);
  if (masking.node) {
    result.matched.push_back(masking.node);
    ValueId mask = addMask(scope, result, masking);
    if (mixing->isTurned) mask = addTurn(result, mask, scope.rank(masking.mask));
    inputs.push_back(rank == 3 && scope.rank(masking.mask) == 3 ? addWithAxes(result, "Unsqueeze", mask, {1}) : mask);
  }
  Replacement::Attributes attributes{{"scale", scale}};
  if (guard) result.matched.insert(result.matched.end(), {scope.producer(guard->inputs[0]), guard});
  if (guard && masking.node && !isFinite(scope, masking.fill == none ? masking.mask : masking.fill)) {
    attributes.push_back({"nan_to_zero", std::int64_t{1}});
  }
  const ValueId output = result.put("Attention", inputs, attributes);
  return result.gives(mixing->product->outputs[0],
                      scope.rank(values) == 4 ? output : addLeadingAxes(result, output, 4, {-1}));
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
