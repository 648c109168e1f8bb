#include "optimizer/rewrite/normalization.h"

#include <algorithm>
#include <cmath>

#include "optimizer/rewrite/uniform.h"

namespace fusescope::rewriting {
namespace {

/// The reduction that makes the value a mean: that node itself, or a sum that is divided by its count.
const Node* meanMaking(const Scope& scope, ValueId value) {
  const Node* node = scope.producer(value);
  if (!isBinary(node, "Div"))
    return isAnyOf(node, "ReduceMean GlobalAveragePool") && node->input(0) != none ? node : nullptr;
  const Node* sum = scope.producer(node->inputs[0], "ReduceSum");
  const std::optional<std::int64_t> count = sum ? reducedCount(scope, *sum) : std::nullopt;
  return count && uniformOf(scope, node->inputs[1]) == static_cast<double>(*count) &&
                 scope.broadcastsTo(node->inputs[1], node->inputs[0])
             ? sum
             : nullptr;
}

/// The binary node of this operator that reads the value.
const Node* binaryReader(const Scope& scope, ValueId value, std::string_view op) {
  const Node* node = scope.reader(value, op);
  return isBinary(node, op) ? node : nullptr;
}

/// Takes in `x - mean(x)`, which some exporters compute twice.
bool matchDeviation(const Scope& scope, ValueId deviation, Normalization& found) {
  const Node* sub = scope.producer(deviation);
  const Node* mean = isBinary(sub, "Sub") ? meanMaking(scope, sub->inputs[1]) : nullptr;
  if (!mean || mean->inputs[0] != sub->inputs[0] || (found.isCentred && found.x != sub->inputs[0])) return false;
  found.x = sub->inputs[0];
  found.isCentred = true;
  found.means.push_back(mean);
  found.nodes.insert(found.nodes.end(), {mean, scope.producer(sub->inputs[1]), sub});
  return true;
}

/// Takes in `mean(d^2) + epsilon`.
bool matchVariance(const Scope& scope, ValueId variance, Normalization& found) {
  const Node* add = scope.producer(variance);
  const auto sum = scope.withNumber(add, "Add");
  const Node* mean = sum ? meanMaking(scope, sum->tensor) : nullptr;
  const Node* square = mean ? scope.producer(mean->inputs[0]) : nullptr;
  const auto power = scope.withNumber(square, "Pow");
  const bool squares =
      (power && power->number == 2) || (isBinary(square, "Mul") && square->inputs[0] == square->inputs[1]);
  if (!sum || !squares) return false;
  if (!matchDeviation(scope, square->inputs[0], found)) found.x = square->inputs[0];
  found.epsilon = static_cast<float>(sum->number);
  found.means.push_back(mean);
  found.nodes.insert(found.nodes.end(), {square, mean, scope.producer(sum->tensor), add});
  return true;
}

/// TensorFlow's `x k + (shift - mean k)`, where k is the inverse of the spread, times the scale if there is one.
bool matchAffine(const Scope& scope, ValueId inverse, Normalization& found) {
  ValueId k = inverse;
  if (const Node* scaling = scope.soleReader(inverse); isBinary(scaling, "Mul")) {
    found.scale = otherInput(*scaling, inverse);
    found.nodes.push_back(scaling);
    k = scaling->outputs[0];
  }
  const auto factorBeside = [&](const Node* node) {
    return isBinary(node, "Mul") && std::ranges::contains(node->inputs, k) ? otherInput(*node, k) : none;
  };
  const Node* product = nullptr;
  for (const NodeId reader : scope.value(k).consumers) {
    if (factorBeside(&scope.graph.nodes[reader]) == found.x) product = &scope.graph.nodes[reader];
  }
  found.last = product ? scope.soleReader(product->outputs[0]) : nullptr;
  if (!found.isCentred || !isBinary(found.last, "Add")) return false;
  found.nodes.insert(found.nodes.end(), {product, found.last});

  const Node* node = scope.producer(otherInput(*found.last, product->outputs[0]));
  bool isNegated = false;
  if (isBinary(node, "Sub") || isBinary(node, "Add")) {
    isNegated = node->is("Sub");
    found.shift =
        isNegated || factorBeside(scope.producer(node->inputs[1])) != none ? node->inputs[0] : node->inputs[1];
    found.nodes.push_back(node);
    node = scope.producer(otherInput(*node, found.shift));
  }
  ValueId mean = factorBeside(node);
  found.nodes.push_back(node);
  if (const Node* neg = scope.producer(mean, "Neg")) {
    isNegated = !isNegated;
    mean = neg->input(0);
    found.nodes.push_back(neg);
  }
  return isNegated && meanMaking(scope, mean) == found.means.front();
}

/// Whether a parameter of `x` has these extents, or is a constant that has only axes of size 1 before them.
bool hasExtents(const Scope& scope, ValueId parameter, ValueId x, const Extents& extents) {
  const Tensor* constant = scope.constant(parameter);
  if (!constant) return scope.value(parameter).type.extents() == extents;
  return scope.broadcastsTo(parameter, x) && constant->size() == elementCount(extents) &&
         constant->extents().size() >= extents.size() &&
         std::equal(extents.rbegin(), extents.rend(), constant->extents().rbegin());
}

std::optional<Extents> lastExtents(const Scope& scope, ValueId x, std::size_t count) {
  return TensorType{.shape = Shape(scope.shape(x)->end() - static_cast<std::int64_t>(count), scope.shape(x)->end())}
      .extents();
}

}  // namespace

std::optional<Normalization> Normalization::around(const Scope& scope, const Node& root) {
  const auto power = scope.withNumber(&root, "Pow");
  Normalization found{.nodes = {&root}};
  if (root.is("Pow") && (!power || std::abs(power->number) != 0.5)) return std::nullopt;
  if (!matchVariance(scope, root.inputs[0], found) || !scope.fitsFloat32(found.x)) return std::nullopt;

  ValueId spread = root.outputs[0];
  bool isInverse = power && power->number < 0;
  const Node* division = isInverse ? nullptr : binaryReader(scope, spread, "Div");
  const bool dividesOne =
      division && scope.scalar(division->inputs[0]) == 1.0 && scope.broadcastsTo(division->inputs[0], spread);
  if (const Node* inversion = dividesOne ? division : scope.reader(spread, "Reciprocal"); inversion && !isInverse) {
    found.nodes.push_back(inversion);
    spread = inversion->outputs[0];
    isInverse = true;
  }
  const Node* quotient = isInverse ? binaryReader(scope, spread, "Mul") : division;
  if (!quotient || (!isInverse && quotient->inputs[1] != spread)) return std::nullopt;
  const ValueId deviation = otherInput(*quotient, spread);
  if (found.isCentred ? matchDeviation(scope, deviation, found) : deviation == found.x) {
    found.last = quotient;
    found.nodes.insert(found.nodes.begin(), quotient);
    return found;
  }
  return isInverse && matchAffine(scope, spread, found) ? std::optional(found) : std::nullopt;
}

Extents Normalization::axes(const Scope& scope) const {
  Extents common;
  for (const Node* mean : means) {
    Extents own = scope.list(*mean, 1, "axes").value_or(Extents());
    for (std::int64_t axis = 2; mean->is("GlobalAveragePool") && axis < scope.rank(x); ++axis) own.push_back(axis);
    for (std::int64_t& axis : own) axis = scope.axisOf(x, axis);
    std::ranges::sort(own);
    if (own.empty() || own[0] < 0 || (!common.empty() && own != common) ||
        mean->attribute<std::int64_t>("keepdims", 1) == 0)
      return {};
    common = own;
  }
  return common;
}

ValueId Normalization::absorb(const Scope& scope, std::string_view op, const std::function<bool(ValueId)>& fits) {
  const ValueId result = last->outputs[0];
  const Node* next = scope.soleReader(result);
  if (!isBinary(next, op)) return none;
  const ValueId parameter = otherInput(*next, result);
  if (parameter == result || !fits(parameter)) return none;
  nodes.push_back(next);
  last = next;
  return parameter;
}

Outcome Normalization::asOneNode(const Scope& scope) const {
  if (!scope.shape(x)) return refuse("the rank of '{}' is unknown", scope.name(x));
  for (const Node* mean : means) {
    if (mean->attribute<std::int64_t>("keepdims", 1) == 0)
      return refuse("{} drops its axis, so its result lines up with another", mean->label());
  }
  const Extents over = axes(scope);
  if (over.empty() || over[0] != scope.rank(x) - std::ssize(over))
    return refuse("its means are not over the same last axes");
  const std::optional<Extents> extents = lastExtents(scope, x, over.size());
  if (!extents) return refuse("the last axes of '{}' have no fixed size", scope.name(x));
  for (const ValueId parameter : {scale, shift}) {
    if (parameter != none && !hasExtents(scope, parameter, x, *extents))
      return refuse("'{}' does not have the shape of the last axes", scope.name(parameter));
  }
  return overLastAxes(scope, over.size());
}

Replacement Normalization::overLastAxes(const Scope& scope, std::size_t count) const {
  const Extents extents = lastExtents(scope, x, count).value_or(Extents());
  Normalization whole = *this;
  const auto fits = [&](ValueId parameter) { return hasExtents(scope, parameter, x, extents); };
  if (scale == none && shift == none) whole.scale = whole.absorb(scope, "Mul", fits);
  if (shift == none && isCentred) whole.shift = whole.absorb(scope, "Add", fits);

  Replacement result(scope, whole.nodes);
  const auto shaped = [&](ValueId parameter) {
    if (scope.value(parameter).type.extents() == extents) return parameter;
    return result.weight(scope.name(parameter), scope.constant(parameter)->reshaped(extents));
  };
  std::vector inputs{x, whole.scale != none
                            ? shaped(whole.scale)
                            : result.weight(scope.name(x) + "_ones", uniformTensor(scope.element(x), extents, 1))};
  if (whole.shift != none) inputs.push_back(shaped(whole.shift));
  return result.makes(*whole.last, isCentred ? "LayerNormalization" : "RMSNormalization", inputs,
                      {{"axis", -static_cast<std::int64_t>(count)}, {"epsilon", epsilon}});
}

}  // namespace fusescope::rewriting
