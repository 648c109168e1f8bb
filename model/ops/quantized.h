#pragma once

#include <cstddef>

#include "model/ops/operator.h"

// What the quantized operators share. A real number is (element - zero point) * scale. The arguments that end in `Slot`
// are inputs of the node, and a zero point may be left out.

namespace fusescope::ops {

/// An element of an input of any numeric type as a float32, or 0 if the input is left out.
Expr realInput(Builder& builder, std::size_t slot, const Point& point);
/// The same for a scale or a zero point. Integers that are known and all equal are put in the expression.
Expr realParameter(Builder& builder, std::size_t slot, const Point& point);
/// A scale or a zero point at a point of its tensor. One of a single element holds everywhere, a list runs
/// along `axis` of the point (counted from the end, if it is negative), and any other broadcasts.
Expr parameterAt(Builder& builder, std::size_t slot, const Point& point, int axis = -1);

/// `steps` plus the zero point, as an element of a quantized type: rounded, with halves to even, and saturated.
Expr quantizedElement(ElementType type, const Expr& steps, const Expr& zeroPoint, bool saturates = true);

/// A scale and a zero point that hold everywhere, chosen so that uint8 covers a tensor's elements and 0.
struct DynamicRange {
  StageId elements = none;  ///< the tensor, quantized
  Expr scale;
  Expr zeroPoint;  ///< of uint8
};
DynamicRange quantizedDynamically(Builder& builder, StageId x);

/// A tensor of 8-bit integers less its zero point, as a stage of int32. `axis` is that of a list of zero points.
StageId centredInput(Builder& builder, std::size_t slot, std::size_t zeroSlot, int axis);
StageId centredInput(Builder& builder, const DynamicRange& range);

/// MatMul, and Conv with the node's attributes, of two such stages. The planner finds the bytes behind them.
StageId integerProduct(Builder& builder, StageId a, StageId b);
StageId integerConvolution(Builder& builder, StageId x, StageId weights);

}  // namespace fusescope::ops
