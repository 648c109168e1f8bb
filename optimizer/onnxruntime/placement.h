#pragma once

#include <cstdint>
#include <vector>

#include "optimizer/onnxruntime/flat_graph.h"
#include "optimizer/onnxruntime/trace.h"

namespace fusescope::ort {

/// How a step's place in the model was found.
enum class Evidence : std::uint8_t {
  None,       ///< it has none
  Structure,  ///< by its operator, its shape and its turn, which is a guess where the model has like branches
  Name,       ///< its own, or that of a result
};

/// Which of a model's nodes each step of a Trace stands for.
struct Placement {
  struct Step {
    Evidence evidence = Evidence::None;
    int chief = none;        ///< the site that it is known by or, for a step that has none, the one that it serves
    std::vector<int> reads;  ///< the steps whose results it reads, where the optimized graph tells
  };

  std::vector<Step> steps;
  std::vector<int> stepOfSite;  ///< none for a node that was computed ahead, or did not run
};

/// `optimized` is the graph that ONNX Runtime ran, or null. With it, the results that kept their names bound each
/// step exactly. Without it, and for the others, a step takes in the neighbours that its kind is known to fuse.
Placement place(const Trace& trace, const FlatGraph& flat, const Graph* optimized);

}  // namespace fusescope::ort
