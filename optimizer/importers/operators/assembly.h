#pragma once

#include <random>
#include <set>
#include <span>

#include "optimizer/importers/operators/description.h"

namespace fusescope::importing {

/// A model under construction, in which described operators stand side by side.
class Assembly {
 public:
  /// With several, the names of their tensors start with the operator's.
  explicit Assembly(bool holdsSeveral);

  /// What follows is for this operator, which must outlive it.
  void begin(const DescribedOperator& described);
  [[nodiscard]] const DescribedOperator& described() const { return *m_described; }
  [[nodiscard]] bool has(std::size_t slot) const;
  /// Throws if it is left out.
  [[nodiscard]] const DescribedTensor& tensorAt(std::size_t slot) const;

  /// An input of the model, or a constant if the description has its elements. The open axes of one operator's inputs
  /// are the same where they are equally far from the end, unless `lastAxes` names them.
  ValueId operand(std::size_t slot, const std::vector<std::string_view>& lastAxes = {});
  /// A seeded constant where its shape is known, as it would be in a model.
  ValueId weight(std::size_t slot, double centre, double spread);
  ValueId constant(const Tensor& elements);

  /// Adds the node that bears the operator's name, with so many results. Throws if it is not valid.
  std::vector<ValueId> chief(const std::string& op, std::vector<ValueId> inputs, std::vector<Attribute> attributes = {},
                             std::size_t results = 1);
  /// Adds a node that helps that one.
  ValueId aside(const std::string& op, std::vector<ValueId> inputs, std::vector<Attribute> attributes = {});
  /// From one order of axes to another, each as letters: "NHWC". An empty `from` is the same as `to`.
  ValueId reordered(ValueId value, std::string_view from, std::string_view to);
  ValueId reshaped(ValueId value, const Extents& sizes);
  /// Makes it an output, with the type and the shape that are described.
  void give(std::size_t slot, ValueId value);

  [[nodiscard]] const Model& model() const { return m_model; }
  [[nodiscard]] const std::vector<OpenShape>& openShapes() const { return m_open; }
  [[nodiscard]] Model finished() const;

 private:
  std::string nameFor(const DescribedTensor& tensor, const std::string& otherwise);
  ValueId addValue(Value value);
  std::vector<ValueId> addNode(Node node, std::size_t results);

  bool m_holdsSeveral;
  Model m_model;  ///< all but its graph
  Graph m_graph;
  std::vector<OpenShape> m_open;
  std::set<std::string> m_names;
  std::mt19937 m_random{1};
  std::int64_t m_weightElements = 0;
  const DescribedOperator* m_described = nullptr;
  std::string m_name;  ///< of that operator
};

}  // namespace fusescope::importing
