#pragma once

#include <string>
#include <vector>

#include "model/graph.h"

namespace fusescope {

/// A part of the program that a graph was exported from, such as a PyTorch module or a TensorFlow name scope.
struct Module {
  int parent = none;
  int depth = 0;
  std::string title;  ///< "attention"
  std::string name;   ///< "encoder/layer.0/attention"
  std::string type;   ///< "BertAttention", where the exporter tells
};

struct Modules {
  static constexpr int top = 0;
  /// Deeper scopes are taken as part of the one at this depth.
  static constexpr int maxDepth = 16;

  std::vector<Module> all{Module{}};
  std::vector<int> ofNode;

  /// The module at `depth` that holds `module`, or `none` if that is not so deep.
  [[nodiscard]] int ancestorAt(int module, int depth) const;
  [[nodiscard]] int commonAncestor(int a, int b) const;
};

/// From the `namespace` or `pkg.torch.onnx.name_scopes` metadata of each node, or else from its name
/// ("/layer1/conv1/Conv", "layer1.conv1.matmul"). A node that has neither goes with its weights or its neighbours.
Modules modulesOf(const Graph& graph);

/// Each node of a graph that was derived from `original` goes in the module of its chief origin. A training
/// step's loss and gradients go in those that their names state.
Modules modulesOf(const Graph& derived, const Graph& original);

}  // namespace fusescope
