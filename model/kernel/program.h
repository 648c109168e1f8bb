#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "model/graph.h"
#include "model/kernel/expr.h"

namespace fusescope::kernel {

/// Stages laid end to end along an axis.
struct Concatenation {
  int axis = 0;
  std::vector<StageId> parts;
};

/// One tensor of a program: an input, a constant, or an expression that gives the element at each point.
/// A stage says nothing of memory. Whether it is ever stored, and how, is the planner's choice.
struct Stage {
  std::string name;  ///< of the graph's value, if it is one
  ElementType type = ElementType::Unknown;
  Extents extents;
  NodeId node = none;  ///< the node that it was lowered from

  std::optional<Tensor> constant;
  Expr body;  ///< over axesOf(extents), loading only earlier stages; null for inputs and constants

  /// The order of axes in memory, outermost first, that suits the computation: channels last for a convolution.
  /// Empty where there is no preference.
  std::vector<int> preferredOrder;
  /// Says what `body` does, so that the parts can be written in place.
  std::optional<Concatenation> concatenation;

  [[nodiscard]] bool isInput() const { return !body && !constant; }
};

/// Inputs: x [N, C, spatial...], then the weights and an optional bias, shaped as in ONNX.
struct Convolution {
  bool transposed = false;
  std::int64_t groups = 1;
  Extents strides;
  Extents dilations;
  Extents padsBefore;
  Extents padsAfter;  ///< of a transposed one: less its output padding
};

/// Inputs: a [batch..., M, K] and b [batch..., K, N], of the output's rank. Batch axes of extent 1 are broadcast.
struct MatrixProduct {};

/// Inputs: x [T, N, I], W, R, the bias, and the initial hidden and cell states. Outputs: Y and the last hidden and cell
/// states. All six and all three are present, shaped as in ONNX with layout 0. Default activations, and no peepholes.
struct Lstm {
  enum class Direction : std::uint8_t { Forward, Reverse, Both };
  Direction direction = Direction::Forward;
};

/// A heavy operator kept whole: a library may compute `outputs` from `inputs` instead of running their bodies.
struct HeavyOp {
  std::variant<Convolution, MatrixProduct, Lstm> kind;
  std::vector<StageId> inputs;  ///< each is an earlier stage than every output
  std::vector<StageId> outputs;
};

/// A graph with concrete shapes, lowered to stages.
struct Program {
  std::vector<Stage> stages;
  std::vector<StageId> inputs;   ///< in the order of the graph's
  std::vector<StageId> outputs;  ///< likewise; any stage can be one, and more than once
  std::vector<HeavyOp> heavyOps;
  /// The outputs of a narrow type, by their place. Like such inputs, they are stages of uint8 that hold their bytes.
  std::map<std::size_t, TensorType> narrowOutputs;

  /// Appends a stage and returns its id.
  StageId add(Stage stage) {
    stages.push_back(std::move(stage));
    return static_cast<StageId>(stages.size()) - 1;
  }
  [[nodiscard]] Expr load(StageId stage, Point point) const {
    return kernel::load(stage, stages[stage].type, std::move(point));
  }
};

}  // namespace fusescope::kernel
