#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "model/graph.h"
#include "optimizer/decision.h"
#include "optimizer/recipe.h"

// Precision is a change of the graph, into standard ONNX: Casts round 16-bit nodes, and int8 is QuantizeLinear and
// DequantizeLinear round a node or, with dynamic scales, an integer product. So a back end runs what the file will say.

namespace fusescope {

/// What a node reads.
enum class Feeding : std::uint8_t {
  Chained,  ///< what the nodes before it gave, errors and all
  Exact,    ///< the model stays whole in fp32, and each narrowed node is a twin beside it, whose result nothing reads
};

struct Retyped {
  Model model;                               ///< with its types inferred
  std::vector<PrecisionDecision> decisions;  ///< in the order of the nodes, those in bodies too
  /// From the name of each result of floats in the given main graph to that of the floats that stand for it now, which
  /// may be of another width. With Feeding::Exact, that is the twin's result, and the exact one has kept the name.
  std::map<std::string, std::string> counterparts;
  /// The tensors of the given main graph whose ranges int8 nodes would use, whether or not the Recipe has them. A node
  /// that lacks one finds its scale in each run or, where it cannot, stays as it is.
  std::vector<std::string> rangesWanted;
  /// Those of them that weights multiply, with the axis of their channels, whose means are wanted too.
  std::map<std::string, int> channelAxes;
  /// For the user: constants that did not survive, a newer opset.
  std::vector<std::string> warnings;
};

/// Gives each node of `rewritten` the precision that the Recipe chooses. That is `original`, the file's model, after
/// its edits and, as a rule, the rewrites of an export: see withoutPrecision(). New weights are computed when they are
/// read.
Retyped retype(const Model& rewritten, const Model& original, const Recipe& recipe, Feeding feeding = Feeding::Chained);

/// With float32 in the place of every 16-bit float, but for the inputs. Every result keeps its name.
Model widened(const Model& model);

/// The Recipe that gives the model on which precisions are then chosen.
Recipe withoutPrecision(Recipe recipe);

}  // namespace fusescope
