#pragma once

#include <functional>
#include <vector>

#include "model/kernel/program.h"
#include "model/ops/call.h"

namespace fusescope::ops {

using kernel::axesOf;
using kernel::Expr;
using kernel::Index;
using kernel::Op;
using kernel::Point;
using kernel::StageId;
using kernel::Variable;

/// The program that is being built, and the stage of each value of one graph.
struct Scope {
  kernel::Program& program;
  int& nextCounter;
  const Graph& graph;
  std::map<ValueId, StageId> stages;

  /// A constant gets its stage when it is first asked for.
  StageId stageOf(ValueId value);
};

/// An element of a tensor, from its position.
using Element = std::function<Expr(const Point&)>;

/// A Call that is being lowered. Its inputs' shapes are numbers, and have passed the operator's inference.
class Builder : public Inference {
 public:
  /// The stages are put down to `owner`, the node's place in the graph.
  Builder(Scope& scope, const Node& node, int opset, NodeId owner)
      : Inference(scope.graph, node, opset), m_scope(scope), m_owner(owner) {}

  [[nodiscard]] Scope& scope() const { return m_scope; }
  [[nodiscard]] NodeId owner() const { return m_owner; }

  [[nodiscard]] Extents extents(std::size_t slot) const;
  [[nodiscard]] Extents resultExtents(std::size_t slot = 0) const;
  /// The point that ranges over a result.
  [[nodiscard]] Point axes(std::size_t slot = 0) const { return axesOf(resultExtents(slot)); }
  /// What was learnt before the run, or else a refusal that says what `what` is.
  template <class T>
  [[nodiscard]] T known(std::optional<T> fact, std::string_view what) const {
    if (!fact) throw node().error(formatted("{} must be known before the run", what));
    return *std::move(fact);
  }

  StageId stageOf(std::size_t slot);
  [[nodiscard]] Extents extentsOf(StageId stage) const { return m_scope.program.stages[stage].extents; }
  [[nodiscard]] Expr load(StageId stage, Point point) const { return m_scope.program.load(stage, std::move(point)); }
  /// An input's element. A constant with one element is put in the expression.
  Expr input(std::size_t slot, Point point);
  /// The same, at a point of a shape that the tensor broadcasts to.
  [[nodiscard]] Expr loadBroadcast(StageId stage, const Point& point) const;
  Expr inputBroadcast(std::size_t slot, const Point& point);
  /// The element of an input that must have only one.
  Expr scalar(std::size_t slot);

  /// A reduction variable that no other has the id of.
  Variable counter(std::int64_t extent) { return {m_scope.nextCounter++, extent}; }

  StageId stage(const Extents& extents, const Expr& body, std::vector<int> preferredOrder = {});
  StageId constantStage(const Tensor& tensor);
  /// As float32 if it holds 16-bit floats, or else the stage itself. Products of plain loads get the fast kernels.
  StageId widenedStage(StageId source);
  /// The same elements under other extents: the stage itself, if they are its own.
  StageId reshaped(StageId source, const Extents& extents);
  /// Axis i of the result is axis permutation[i] of the source.
  StageId transposed(StageId source, const Extents& permutation);
  StageId concatenated(std::vector<StageId> parts, int axis);
  /// Combines a tensor of these extents over the axes in the mask, which stay, with extent 1.
  StageId reduced(Op combine, const Extents& extents, const std::vector<bool>& mask, const Element& element);
  void addHeavyOp(kernel::HeavyOp op) { m_scope.program.heavyOps.push_back(std::move(op)); }

  /// Defines an output. A stage may have other extents, if it has as many elements. Both return the output's stage.
  StageId result(const Expr& body, std::size_t slot = 0);
  StageId result(StageId source, std::size_t slot = 0);

 private:
  Scope& m_scope;
  NodeId m_owner;
  StageId m_firstStage = static_cast<StageId>(m_scope.program.stages.size());
};

/// The point of a tensor that lies under a point of a shape that the tensor broadcasts to.
Point broadcastPoint(const Point& point, const Extents& extents);
/// As float32 if it is a 16-bit float, so that a formula of several steps rounds to 16 bits only once.
Expr widened(const Expr& value);
/// An int64 index along an axis. A negative one counts from the end.
Index wrappedIndex(const Expr& index, std::int64_t extent);

Expr maxOf(const Expr& a, double b);
Expr minOf(const Expr& a, double b);
Expr isNan(const Expr& x);
Expr sigmoid(const Expr& x);
Expr hardSigmoid(const Expr& x, double alpha, double beta);
Expr softplus(const Expr& x);
Expr softsign(const Expr& x);

}  // namespace fusescope::ops
