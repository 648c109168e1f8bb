#pragma once

#include <functional>
#include <optional>
#include <string_view>
#include <vector>

#include "model/ops/operator.h"

// Operators that are defined by way of standard ones, and so get their checks, their costs and their kernels.

namespace fusescope::ops {

/// The opset in whose sense a standard operator is used here.
constexpr int composedOpset = 23;

const Operator& standardOperator(std::string_view name);

/// A graph of this node alone, with new, untyped outputs. An input that is absent is left out.
Graph graphOfNode(Node node, std::vector<std::optional<Value>> inputs, std::size_t outputs);

/// Lowers a standard operator on these stages, and returns its result. An input that is left out is `none`.
StageId compose(Builder& builder, std::string_view op, const std::vector<StageId>& inputs,
                std::vector<Attribute> attributes = {});
/// The same with the attributes of the builder's own node, where `attributes` has none of their name. A result that
/// the operator cannot give is `none`.
std::vector<StageId> delegate(Builder& builder, const Operator& op, int opset, const std::vector<StageId>& inputs,
                              std::vector<Attribute> attributes, std::size_t outputs);
StageId delegate(Builder& builder, std::string_view op, const std::vector<StageId>& inputs,
                 std::vector<Attribute> attributes = {});

/// `op`, with the result's shape and the cost that a standard operator has for its attributes and for these of its
/// inputs. Its own `infer`, if it has one, runs afterwards.
Operator shapedAs(std::string_view standard, const std::vector<std::size_t>& slots, Operator op);

/// An input's stage, as float32 if it is of 16-bit floats; `none` if it is left out.
StageId widenedInput(Builder& builder, std::size_t slot);
/// The positions from `start` on along an axis, `count` of them.
StageId slicedStage(Builder& builder, StageId source, int axis, std::int64_t start, std::int64_t count);
/// A stage with `formula` of each element.
StageId mappedStage(Builder& builder, StageId source, const std::function<Expr(const Expr&, const Point&)>& formula);

}  // namespace fusescope::ops
