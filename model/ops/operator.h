#pragma once

#include <functional>
#include <optional>
#include <string_view>
#include <vector>

#include "model/ops/builder.h"

namespace fusescope::ops {

using Dims = std::optional<std::vector<Dim>>;

/// All that we know of a standard operator, at every opset.
struct Operator {
  std::string_view name;
  /// Checks the inputs and attributes, and sets the results' shapes. The inputs' ranks are known.
  std::function<void(Inference&)> infer;
  /// Null if inference works out the result itself.
  std::function<void(Builder&)> lower;
  /// The results' element type, if it is not that of the first input. `infer` can set another for each.
  std::function<ElementType(const Call&)> element;
  /// For shape arithmetic: the elements of a short integer result in terms of named sizes.
  std::function<Dims(const Inference&)> follow;
  /// Multiply-accumulates.
  std::function<Dim(const Inference&)> macs;
  /// Whether `infer` also copes with inputs of unknown rank.
  bool takesAnyRank = false;
  /// Attributes that may go unread. A node with any other that was not consulted is refused, as it could matter.
  std::vector<std::string_view> harmless;
  /// What is refused, or otherwise worth knowing, for docs/operators.md.
  std::string_view note;
};
using Operators = std::vector<Operator>;

/// Null if we lack it.
const Operator* findOperator(const Node& node);
/// By name.
const Operators& allOperators();

/// Sets the results' types as far as the inputs allow.
void inferResults(const Operator& op, Inference& call);

// The families, one file each.
Operators activationOperators();
Operators arithmeticOperators();
Operators attentionOperators();
Operators convolutionOperators();
Operators generatorOperators();
Operators indexingOperators();
Operators normalizationOperators();
Operators poolingOperators();
Operators productOperators();
Operators recurrentOperators();
Operators reductionOperators();
Operators resizeOperators();
Operators scatterOperators();
Operators slicingOperators();
Operators viewOperators();

// Parts that many definitions share.
void sameShapeAsInput(Inference& call);
Dims sameElementsAsInput(const Inference& call);
ElementType givesBool(const Call& call);
ElementType givesInt64(const Call& call);
/// An attribute that holds the number of an element type.
ElementType typeAttribute(const Call& call, std::string_view name);
void requireFloats(const Call& call);

/// What a Constant holds; of unknown type if that is text or sparse.
Tensor constantOf(const Call& call);
/// The stages of a softmax over the axes in the mask; returns the last.
StageId softmaxStages(Builder& builder, StageId scores, const std::vector<bool>& mask);
/// The product of [batch..., M, K] and [batch..., K, N], of equal rank.
StageId matrixProduct(Builder& builder, StageId a, StageId b);

}  // namespace fusescope::ops
