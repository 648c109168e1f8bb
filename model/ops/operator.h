#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "model/ops/builder.h"

namespace fusescope::ops {

using Dims = std::optional<std::vector<Dim>>;

/// A Call that runs on the host. Only the tensors are sure to have their types and shapes, and nothing has checked
/// them.
class HostCall : public Call {
 public:
  /// There is a tensor for each of the node's inputs, and an empty one where it is left out.
  HostCall(const Graph& graph, const Node& node, int opset, std::span<const Tensor> inputs)
      : Call(graph, node, opset), m_inputs(inputs) {}

  [[nodiscard]] const Tensor& tensor(std::size_t slot) const {
    require(has(slot), "input {} is missing", slot);
    return m_inputs[slot];
  }

 private:
  std::span<const Tensor> m_inputs;
};

/// All that we know of an operator, at every opset.
struct Operator {
  std::string_view name;
  std::string_view domain;  ///< empty for standard operators

  /// Checks the inputs and attributes, and sets the results' shapes. The inputs' ranks are known.
  std::function<void(Inference&)> infer;
  /// Null if inference works out the result itself.
  std::function<void(Builder&)> lower;
  /// The inputs whose elements `infer` and `lower` must know, such as a Reshape's shape. Where they come from the data,
  /// the run is cut before the node, and what follows is planned once they are there.
  std::vector<std::size_t> shaping;
  /// For what the kernel IR cannot express: the results, in the order of the node's outputs.
  std::function<std::vector<Tensor>(const HostCall&)> compute;
  /// For an operator with both `lower` and `compute`: whether this node is better left to the host.
  /// It never throws, and does not ask for the opset.
  std::function<bool(const Call&)> prefersHost;
  /// The results' element type, if it is not that of the first input. `infer` can set another for each.
  std::function<ElementType(const Call&)> element;
  /// For shape arithmetic: the elements of a short integer result in terms of named sizes.
  std::function<Dims(const Inference&)> follow;
  /// Multiply-accumulates.
  std::function<Dim(const Inference&)> macs;
  /// Whether `infer` also copes with inputs of unknown rank.
  bool takesAnyRank = false;
  /// What the definition deals with itself. Operators that only move elements get more: see `model/ops/coverage.h`.
  enum class Takes : std::uint8_t { Numbers, NarrowNumbers, Anything } takes = Takes::Numbers;
  /// Attributes that may go unread. A node with any other that was not consulted is refused, as it could matter.
  std::vector<std::string_view> harmless;
  /// What is refused, or otherwise worth knowing, for docs/operators.md.
  std::string_view note;
};
using Operators = std::vector<Operator>;

/// Null if we lack it.
const Operator* findOperator(const Node& node);
/// By domain, and then by name.
const Operators& allOperators();

/// Whether the node draws random numbers, so that it must be neither folded into a constant nor merged with its like.
bool isRandom(const Node& node);

/// Sets the results' types as far as the inputs allow.
void inferResults(const Operator& op, Inference& call);

// The families, one file each.
Operators activationOperators();
Operators arithmeticOperators();
Operators attentionOperators();
Operators castOperators();
Operators convolutionOperators();
Operators generatorOperators();
Operators indexingOperators();
Operators microsoftOperators();
Operators normalizationOperators();
Operators poolingOperators();
Operators productOperators();
Operators quantizationOperators();
Operators randomOperators();
Operators recurrentOperators();
Operators reductionOperators();
Operators regionOperators();
Operators resizeOperators();
Operators samplingOperators();
Operators scatterOperators();
Operators selectionOperators();
Operators sequenceOperators();
Operators signalOperators();
Operators slicingOperators();
Operators textOperators();
Operators trainingOperators();
Operators viewOperators();

// Parts that many definitions share.
void sameShapeAsInput(Inference& call);
Dims sameElementsAsInput(const Inference& call);
ElementType givesBool(const Call& call);
ElementType givesInt64(const Call& call);
/// An attribute that holds the number of an element type. With no `otherwise`, it must be there.
ElementType typeAttribute(const Call& call, std::string_view name, std::optional<ElementType> otherwise = {});
void requireFloats(const Call& call);

/// What a Constant holds; of unknown type if that is sparse.
Tensor constantOf(const Call& call);
/// The stages of a softmax over the axes in the mask; returns the last.
StageId softmaxStages(Builder& builder, StageId scores, const std::vector<bool>& mask);
/// The product of [batch..., M, K] and [batch..., K, N], of equal rank.
StageId matrixProduct(Builder& builder, StageId a, StageId b);

}  // namespace fusescope::ops
