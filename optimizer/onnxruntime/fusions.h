#pragma once

#include <string>
#include <string_view>
#include <vector>

// What is known of how ONNX Runtime fuses nodes, and names the result.

namespace fusescope::ort {

/// The standard operators that one of ONNX Runtime's may stand for.
struct Fusion {
  using Operators = std::vector<std::string_view>;

  std::string_view part;  ///< of its operator's name
  Operators cores;        ///< one of these is always among them
  Operators before;
  Operators after;
  bool keepsOperator = false;  ///< it takes in neighbours even where it has its core's own operator
  bool takesSums = false;      ///< an Add of two computed tensors after it, too
};

/// Null for an operator that stands for one node.
const Fusion* fusionOf(std::string_view op);

/// Whether ONNX Runtime inserts this operator of its own accord, to change a layout, a type or a device.
bool isAuxiliary(std::string_view op);

/// Standard operators that it may run as the several nodes that ONNX defines them by.
const Fusion::Operators& expandedOperators();
/// Such nodes have no name of their own.
bool mayBeFromExpansion(std::string_view name, std::string_view op);

/// The name of a node or of a result in the model.
struct Clue {
  std::string name;
  bool isOutput = false;
};

/// What a name that ONNX Runtime made up may derive from, the likeliest first.
std::vector<Clue> cluesIn(std::string_view name);

}  // namespace fusescope::ort
