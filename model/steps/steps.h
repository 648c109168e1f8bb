#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "model/graph.h"

// Kernels need shapes that are numbers. Where those depend on the data, or where a node is no kernel at all, a run is
// cut into steps. Within a region of kernels, every shape follows from what comes into it:
//
//   x ─▶ Conv ─▶ Relu ─▶ NonZero ─▶ Transpose ─▶ GatherND ─▶ y
//        └─ kernels ──┘  └─ host ┘  └────── kernels ───────┘

namespace fusescope {

struct Routine;

struct Step {
  enum class Kind : std::uint8_t {
    Kernels,   ///< a region
    Shifting,  ///< a region of one node whose shapes may change in each turn of a loop, so it is not compiled
    Host,      ///< one node with an Operator::compute
    Control,   ///< If, Loop, Scan or SequenceMap
    Foreign,   ///< one node whose operator we lack
  };

  Kind kind = Kind::Kernels;
  int id = 0;  ///< counts the steps of a whole model. A control step comes after those of its bodies
  GraphPtr graph;
  std::vector<NodeId> nodes;
  /// Of a region: what crosses its border, constants apart. Of a node: its inputs and then its captures; its outputs.
  std::vector<ValueId> inputs;
  std::vector<ValueId> outputs;
  std::vector<bool> shaping;      ///< for each input of a region, whether its elements decide shapes there
  std::vector<ValueId> released;  ///< what no later step needs
  std::vector<Routine> bodies;    ///< of an If: the branch for true, then the one for false

  [[nodiscard]] bool isRegion() const { return kind == Kind::Kernels || kind == Kind::Shifting; }
  [[nodiscard]] const Node& node() const { return graph->nodes[nodes.front()]; }
};

/// A graph as steps, in the order that they run.
struct Routine {
  /// A value of a body, and its place among the inputs of the body's step.
  struct Capture {
    ValueId value = none;
    std::size_t place = 0;
  };

  GraphPtr graph;
  std::vector<Step> steps;
  std::vector<Capture> captures;
};

struct SteppedModel {
  Model model;  ///< specialized, with calls inlined
  Routine main;
  int stepCount = 0;

  /// Whether the whole model can be lowered as one program.
  [[nodiscard]] bool isStatic() const;
  /// By id.
  [[nodiscard]] std::vector<const Step*> allSteps() const;
};

/// Specializes a model for these extents and cuts it into steps. Throws if it is invalid, and also, unless
/// `allowForeign`, if it needs an operator that we lack.
SteppedModel cutIntoSteps(const Model& model, const std::map<std::string, Extents>& inputExtents, bool allowForeign);

}  // namespace fusescope
