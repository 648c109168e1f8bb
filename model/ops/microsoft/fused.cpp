// Products and activations with a little more work attached.

#include <algorithm>
#include <array>
#include <numeric>

#include "model/ops/composition.h"
#include "model/ops/microsoft/families.h"

namespace fusescope::ops::microsoft {
namespace {

void inferBiasedGelu(Inference& call) {
  if (call.has(1)) call.requireBroadcastsTo(1, call.shape(0));
  sameShapeAsInput(call);
}

Operator geluOperator(std::string_view name, std::string_view approximation) {
  const auto lower = [approximation](Builder& b) {
    const StageId x = b.has(1) ? compose(b, "Add", {widenedInput(b, 0), widenedInput(b, 1)}) : b.stageOf(0);
    b.result(compose(b, "Gelu", {x}, {{"approximate", std::string(approximation)}}));
  };
  return {.name = name, .infer = inferBiasedGelu, .lower = lower};
}

void lowerQuickGelu(Builder& b) {
  requireFloats(b);
  const Expr x = widened(b.input(0, b.axes()));
  b.result(x * sigmoid(x * b.real("alpha", 1.702)));
}

/// Applies the standard operator that the attribute 'activation' names, if there is one.
void finishWithActivation(Builder& b, StageId x, std::vector<Attribute> parameters) {
  static constexpr auto known =
      std::to_array<std::string_view>({"Relu", "LeakyRelu", "Sigmoid", "HardSigmoid", "HardSwish", "Tanh", "Clip",
                                       "Elu", "Selu", "Softplus", "Softsign", "ThresholdedRelu"});
  const std::string name = b.text("activation", "");
  b.require(name.empty() || std::ranges::contains(known, name), "the activation '{}' is not supported", name);
  b.result(name.empty() ? x : compose(b, name, {x}, std::move(parameters)));
}

/// The fourth input is added before the activation.
void lowerFusedConv(Builder& b) {
  StageId x = delegate(b, "Conv", {widenedInput(b, 0), widenedInput(b, 1), widenedInput(b, 2)});
  if (b.has(3)) x = compose(b, "Add", {x, widenedInput(b, 3)});
  const auto names = b.text("activation", "") == "Clip" ? std::array{"min", "max"} : std::array{"alpha", "beta"};
  std::vector<Attribute> parameters;
  if (const auto* values = b.find<std::vector<float>>("activation_params")) {
    for (std::size_t i = 0; i < std::min(values->size(), names.size()); ++i)
      parameters.push_back({names[i], (*values)[i]});
  }
  finishWithActivation(b, x, std::move(parameters));
}

void inferAddend(Inference& call) {
  if (call.has(3) && call.resultType().shape) call.requireShape(3, *call.resultType().shape);
}

void lowerFusedGemm(Builder& b) {
  std::vector<Attribute> parameters;
  for (const std::string name : {"alpha", "beta", "gamma"}) {
    if (const auto* value = b.find<float>("activation_" + name)) parameters.push_back({name, *value});
  }
  const StageId x = delegate(b, "Gemm", {widenedInput(b, 0), widenedInput(b, 1), widenedInput(b, 2)});
  finishWithActivation(b, x, std::move(parameters));
}

/// The order in which FusedMatMul takes the axes of a factor. With 'transBatch', the rows come before the batch.
Extents factorOrder(const Call& call, std::size_t slot) {
  const std::string letter = slot == 0 ? "A" : "B";
  const bool rowsFirst = call.flag("transBatch" + letter);
  const bool transposed = call.flag("trans" + letter);
  call.require(call.rank(slot) >= 1, "it does not take scalars");
  Extents order(call.rank(slot));
  std::ranges::iota(order, 0);
  if (order.size() == 1) return order;
  if (rowsFirst) std::rotate(order.begin(), order.begin() + 1, order.end() - 1);
  if (transposed) std::swap(order[order.size() - 2], order.back());
  return order;
}

/// The shape of the product, and its depth.
std::pair<Shape, Dim> fusedProductOf(const Call& call) {
  std::vector<std::optional<Value>> factors;
  for (const std::size_t slot : {0, 1}) {
    Shape shape;
    for (const std::int64_t axis : factorOrder(call, slot)) shape.push_back(call.shape(slot)[axis]);
    factors.emplace_back(Value{.type = {call.element(slot), shape}});
  }
  const Graph graph = graphOfNode(call.node(), std::move(factors), 1);
  Inference product(graph, graph.nodes.front(), composedOpset);
  inferResults(standardOperator("MatMul"), product);
  return {product.resultType().shape.value(), product.shape(0).back()};
}

void lowerFusedMatMul(Builder& b) {
  requireFloats(b);
  const auto factor = [&](std::size_t slot) { return b.transposed(widenedInput(b, slot), factorOrder(b, slot)); };
  const Expr product = b.load(compose(b, "MatMul", {factor(0), factor(1)}), b.axes());
  const double alpha = b.real("alpha", 1);
  b.result(alpha == 1 ? product : product * alpha);
}

}  // namespace

Operators fusedOperators() {
  return {
      geluOperator("Gelu", "none"),
      geluOperator("BiasGelu", "none"),
      geluOperator("FastGelu", "tanh"),
      {.name = "QuickGelu", .infer = sameShapeAsInput, .lower = lowerQuickGelu},
      shapedAs("Conv", {0, 1, 2}, {.name = "FusedConv", .infer = inferAddend, .lower = lowerFusedConv}),
      shapedAs("Gemm", {0, 1, 2}, {.name = "FusedGemm", .lower = lowerFusedGemm}),
      {.name = "FusedMatMul",
       .infer = [](Inference& call) { call.setShape(fusedProductOf(call).first); },
       .lower = lowerFusedMatMul,
       .macs =
           [](const Inference& call) {
             const auto [shape, depth] = fusedProductOf(call);
             return productOf(shape) * depth;
           }},
  };
}

}  // namespace fusescope::ops::microsoft
