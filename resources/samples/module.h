#pragma once

#include <map>
#include <random>
#include <string>
#include <vector>

#include "model/graph.h"

namespace fusescope::samples {

/// A graph under construction.
struct Draft {
  Graph graph;
  std::mt19937 random{1};  ///< a sample is the same every time
  std::map<std::string, int> nameCounts;

  ValueId input(std::string name, ElementType type, Shape shape);
  void output(ValueId value, std::string name, Shape shape);
  Model finish(std::string name) &&;
};

/// A scope of a Draft. It names nodes and weights as PyTorch's exporter does: `/layer1/conv/Conv`,
/// `layer1.conv.weight`.
class Module {
 public:
  explicit Module(Draft& draft) : m_draft(&draft) {}

  /// The scope `name` inside this one.
  Module operator/(const std::string& name) const;

  /// Adds a node and returns its result.
  [[nodiscard]] ValueId op(const std::string& type, std::vector<ValueId> inputs,
                           std::vector<Attribute> attributes = {}) const;
  /// Weights drawn evenly from `centre - spread` to `centre + spread`.
  [[nodiscard]] ValueId weight(const std::string& name, const Extents& extents, float centre, float spread) const;
  /// Weights that keep the variance of a signal summed over `fanIn` inputs.
  [[nodiscard]] ValueId kernel(const Extents& extents, std::int64_t fanIn) const;
  [[nodiscard]] ValueId scalar(float value) const;
  [[nodiscard]] ValueId integers(const Extents& values) const;

 private:
  Draft* m_draft;
  std::string m_nodePrefix = "/";
  std::string m_weightPrefix;
};

}  // namespace fusescope::samples
