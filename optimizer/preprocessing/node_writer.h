#pragma once

#include <string>
#include <vector>

#include "model/graph.h"
#include "optimizer/rewrite/names.h"

namespace fusescope {

/// Adds nodes that compute what was an input, each as the model's opset spells it. They belong to its first reader.
/// Images are [batch, channels, height, width].
class NodeWriter {
 public:
  NodeWriter(Graph& graph, int opset, ValueId formerInput);

  /// Returns its result.
  ValueId add(const std::string& op, std::vector<ValueId> inputs, std::vector<Attribute> attributes = {});
  ValueId integers(const Extents& values);
  /// One for all channels, or one for each.
  ValueId channelValues(const std::vector<float>& values);

  ValueId cast(ValueId x, ElementType type);
  ValueId slice(ValueId x, const Extents& axes, const Extents& starts, const Extents& ends);
  /// Of three.
  ValueId reversedChannels(ValueId x);
  ValueId clip(ValueId x, float least, float most);
  ValueId pad(ValueId x, const Extents& pads, float value);
  /// Bilinear, between the pixels' centres. It needs opset 11.
  ValueId resize(ValueId x, float down, float across);

  /// Has the newest node write the former input in the place of `result`, and links the graph.
  void finish(ValueId result);

 private:
  ValueId weight(const std::string& role, Tensor tensor);
  ValueId scalar(float value);

  Graph& m_graph;
  int m_opset;
  ValueId m_formerInput;
  rewriting::Names m_names;
  std::vector<NodePath> m_origins;
};

}  // namespace fusescope
