#include "optimizer/rewrite/siblings.h"

#include <algorithm>

#include "model/weight_axes.h"
#include "optimizer/rewrite/computed.h"
#include "optimizer/rewrite/layouts.h"
#include "optimizer/rewrite/signatures.h"

namespace fusescope::rewriting {
namespace {

struct Sibling {
  const Node* layer = nullptr;
  const Node* add = nullptr;
  ValueId bias = none;
  std::int64_t channels = 0;
  std::string kind;  ///< the same for those that can merge
};

/// Of the channels in the weights. Those of a product are a matrix here.
std::int64_t channelAxis(const Node& layer) { return weightAxesOf(layer, 2).value().channels; }

std::optional<Sibling> siblingOf(const Scope& scope, const Node& layer) {
  const Tensor* weights = scope.constant(layer.input(1));
  if (!weights || weights->size() == 0 || weights->extents().size() < 2 ||
      (!layer.is("Conv") && weights->extents().size() > 2))
    return std::nullopt;
  if (layer.attribute<std::int64_t>("group", 1) != 1 || scope.rank(layer.outputs[0]) < 1) return std::nullopt;
  Extents others = weights->extents();
  Sibling sibling{.layer = &layer, .bias = layer.input(2), .channels = std::exchange(others[channelAxis(layer)], 0)};
  const auto isBias = [&](ValueId id) {
    return scope.constant(id) && scope.constant(id)->extents() == Extents{sibling.channels};
  };
  if (sibling.bias != none && !isBias(sibling.bias)) return std::nullopt;
  const Node* next = layer.is("MatMul") ? scope.soleReader(layer.outputs[0]) : nullptr;
  if (isBinary(next, "Add") && isBias(otherInput(*next, layer.outputs[0]))) {
    sibling.add = next;
    sibling.bias = otherInput(*next, layer.outputs[0]);
  }
  sibling.kind = formatted("{} {} {} {}", layer.inputs[0], sibling.bias != none, toString(others),
                           signatureOf(layer).value_or(""));
  return sibling;
}

Replacement merged(const Scope& scope, const std::vector<Sibling>& siblings) {
  const Sibling& first = siblings.front();
  Replacement result(scope, {});
  std::vector<Tensor> weights;
  std::vector<Tensor> biases;
  Extents sizes;
  for (const Sibling& each : siblings) {
    result.matched.push_back(each.layer);
    if (each.add) result.matched.push_back(each.add);
    weights.push_back(*scope.constant(each.layer->inputs[1]));
    if (each.bias != none) biases.push_back(*scope.constant(each.bias));
    sizes.push_back(each.channels);
  }
  const auto sideBySide = [&](ValueId like, const std::vector<Tensor>& parts, std::int64_t axis) {
    return result.weight(scope.name(like) + "_merged", computed("Concat", parts, {{"axis", axis}}));
  };
  std::vector inputs{first.layer->inputs[0], sideBySide(first.layer->inputs[1], weights, channelAxis(*first.layer))};
  const ValueId bias = biases.empty() ? none : sideBySide(first.bias, biases, 0);
  if (bias != none && !first.add) inputs.push_back(bias);
  ValueId all = result.copy(*first.layer, inputs).outputs[0];
  if (first.add) all = result.copy(*first.add, {all, bias}).outputs[0];
  const std::int64_t axis = first.layer->is("MatMul") ? scope.rank(first.layer->outputs[0]) - 1 : 1;
  const std::vector<ValueId> parts = addSplit(result, all, axis, sizes);
  for (std::size_t i = 0; i < parts.size(); ++i) {
    result.gives((siblings[i].add ? siblings[i].add : siblings[i].layer)->outputs[0], parts[i]);
  }
  return result;
}

}  // namespace

Outcome mergeSiblings(const Scope& scope, const Node& layer) {
  if (scope.value(layer.inputs[0]).consumers.size() < 2) return NoMatch{};
  const std::optional<Sibling> own = siblingOf(scope, layer);
  if (!own || scope.firstWith(own->kind, scope.idOf(layer)) != scope.idOf(layer)) return NoMatch{};
  std::vector<Sibling> siblings;
  for (const Node* reader : scope.readers(layer.inputs[0], layer.op)) {
    if (auto sibling = siblingOf(scope, *reader); sibling && sibling->kind == own->kind)
      siblings.push_back(std::move(*sibling));
  }
  // Two bare products would be two nodes again.
  if (siblings.size() < (own->add || layer.is("Conv") ? 2U : 3U)) return NoMatch{};
  for (const Sibling& each : siblings) {
    const Value& weights = scope.value(each.layer->inputs[1]);
    if (weights.consumers.size() > 1) return refuse("'{}' is shared, and would be stored twice", weights.name);
  }
  return merged(scope, siblings);
}

}  // namespace fusescope::rewriting
