#include "model/ops/operator.h"

#include <algorithm>

namespace fusescope::ops {
namespace {

std::pair<std::string_view, std::string_view> keyOf(const Operator& op) { return {op.domain, op.name}; }

}  // namespace

const Operators& allOperators() {
  static const Operators all = [] {
    Operators operators;
    for (const auto family :
         {activationOperators, arithmeticOperators,   attentionOperators, castOperators,          convolutionOperators,
          generatorOperators,  indexingOperators,     microsoftOperators, normalizationOperators, poolingOperators,
          productOperators,    quantizationOperators, randomOperators,    recurrentOperators,     reductionOperators,
          regionOperators,     resizeOperators,       samplingOperators,  scatterOperators,       selectionOperators,
          sequenceOperators,   signalOperators,       slicingOperators,   textOperators,          trainingOperators,
          viewOperators}) {
      operators.append_range(family());
    }
    std::ranges::sort(operators, {}, keyOf);
    return operators;
  }();
  return all;
}

const Operator* findOperator(const Node& node) {
  if (node.function) return nullptr;
  const std::pair<std::string_view, std::string_view> key(node.domain, node.op);
  const auto found = std::ranges::lower_bound(allOperators(), key, {}, keyOf);
  return found != allOperators().end() && keyOf(*found) == key ? &*found : nullptr;
}

bool isRandom(const Node& node) {
  if (node.is("Dropout")) return node.input(2) != none;  // its training mode
  return node.op.starts_with("Random") || node.is("Bernoulli") || node.is("Multinomial");
}

void inferResults(const Operator& op, Inference& call) {
  const Node& node = call.node();
  call.require(!node.outputs.empty(), "it has no output");
  const ElementType element = op.element ? op.element(call) : call.element(0);
  for (std::size_t slot = 0; slot < node.outputs.size(); ++slot) call.setElement(element, slot);
  const auto hasRank = [&](ValueId input) { return input == none || call.graph().values[input].type.shape; };
  if (op.takesAnyRank || std::ranges::all_of(node.inputs, hasRank)) op.infer(call);
}

void sameShapeAsInput(Inference& call) { call.setShape(call.shape(0)); }

Dims sameElementsAsInput(const Inference& call) { return call.dims(0); }

ElementType givesBool(const Call& /*call*/) { return ElementType::Bool; }

ElementType givesInt64(const Call& /*call*/) { return ElementType::Int64; }

ElementType typeAttribute(const Call& call, std::string_view name, std::optional<ElementType> otherwise) {
  if (otherwise && !call.find<std::int64_t>(name)) return *otherwise;
  const std::int64_t number = call.integer(name);
  call.require(number > 0 && std::in_range<std::uint8_t>(number), "'{}' is {}, which is not a type", name, number);
  return static_cast<ElementType>(number);
}

void requireFloats(const Call& call) {
  call.require(isFloat(call.element(0)), "it takes floats, not {}", nameOf(call.element(0)));
}

}  // namespace fusescope::ops
