#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "optimizer/precision/float_ports.h"
#include "optimizer/precision/graph_copy.h"
#include "optimizer/precision/rules.h"

namespace fusescope::retyping {

/// What is done to one node.
struct Treatment {
  enum class Way : std::uint8_t {
    Untouched,
    Floats,   ///< it computes in `type`
    Weights,  ///< it reads its weights through a DequantizeLinear
    Table,    ///< a Gather of int8 rows
    Dynamic,  ///< an integer product, which finds its input's scale in each run
    Static,   ///< it reads everything through a DequantizeLinear
  };

  Way way = Way::Untouched;
  ElementType type = ElementType::Float32;
  FloatPorts ports;
  bool quantizesResult = false;  ///< all its readers get the result by way of 8 bits
  bool isFolded = false;         ///< it is the activation of the static node before it, and reads that one's floats
  std::optional<PrecisionDecision> decision;
  bool warns = false;  ///< of the decision's remark
};

/// What all of a model's graphs are treated by.
struct Policy {
  const Rules& rules;
  const Precisions& choices;
  int opset = 0;
  bool isSymmetric = false;  ///< activations are int8 with no zero point, and all scales are static
};

struct Treatments {
  std::vector<Treatment> nodes;
  std::vector<std::optional<ValueRange>> ranges;       ///< for each value, if it has one
  std::map<ValueId, std::optional<int>> rangesWanted;  ///< with the axis of the channels, where weights multiply them
};

/// Turns what the Recipe wishes for each node of the old graph into what can be done. Only a main graph has ranges.
Treatments chooseTreatments(const GraphCopy& graph, const Policy& policy, bool isMain);

/// The inputs of a static node that pass through 8 bits.
std::vector<ValueId> activationInputs(const GraphCopy& graph, const Node& node);

/// The part of chooseTreatments() for the nodes whose decision wants integers.
void chooseQuantization(const GraphCopy& graph, const Policy& policy, bool isMain, Treatments& treatments);

}  // namespace fusescope::retyping
