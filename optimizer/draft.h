#pragma once

#include <optional>
#include <string>
#include <vector>

#include "optimizer/decision.h"
#include "optimizer/dfp/rules.h"
#include "optimizer/recipe.h"
#include "optimizer/schedule.h"
#include "optimizer/target.h"

namespace fusescope {

/// A Schedule in the making, and what the passes tell each other. plan.cpp lists them in order.
struct Draft {
  /// What is known of a stage.
  struct Notes {
    kernel::Expr lowered;          ///< its body as it was lowered, still loading views
    std::vector<StageId> readers;  ///< the stages that need it, once views are seen through
    std::vector<int> order;        ///< of its axes in memory, outermost first
    bool isOutput = false;
    bool isNeeded = false;
    int libraryCall = none;  ///< the HeavyOp that computes it instead of its body
    int kernel = none;       ///< the kernel that computes it
    Obstacle boundary;       ///< why it is stored rather than fused into what reads it
  };

  /// Ways to need less memory that must be chosen before kernels are formed.
  struct Thrift {
    /// A part that is copied into its Concat does not hold all of that in memory from when it is ready.
    enum class Parts : std::uint8_t { None, Early, All };

    Parts copiedParts = Parts::None;
    /// Winograd's algorithm for larger squares has larger weights, scratch and windows. 0 does without it.
    std::int64_t largestWinograd = INT64_MAX;

    [[nodiscard]] bool limitsWinograd() const { return largestWinograd != INT64_MAX; }
  };

  Draft(const Graph& graph, const Recipe& recipe, const Target& target, kernel::Program program);

  const Graph& graph;
  const Recipe& recipe;
  Target target;
  Thrift thrift;
  Schedule schedule;
  std::vector<Notes> notes;
  std::vector<Decision> decisions;
  std::vector<Knob> knobs;
  std::map<NodeId, std::int64_t> winogradSizes;     ///< of the convolutions that are computed so
  std::map<NodeId, std::set<std::string>> remarks;  ///< on how a node is computed, for its cluster's description
  std::int64_t bytesSavedByOrder = 0;

  [[nodiscard]] int stageCount() const { return static_cast<int>(notes.size()); }
  [[nodiscard]] kernel::Stage& stage(StageId id) { return schedule.program.stages[id]; }
  [[nodiscard]] const kernel::Stage& stage(StageId id) const { return schedule.program.stages[id]; }
  /// A Load of the stage at its own axes.
  [[nodiscard]] kernel::Expr whole(StageId id) const;
  /// Appends a stage, whose body may load views. References to other stages and their notes do not survive.
  StageId add(kernel::Stage stage);
  /// Appends a stage with the same elements as `source`, as a part of `node`'s work.
  StageId addCopy(StageId source, NodeId node);
  /// Appends a kernel and makes it the one that computes its `writes`.
  int add(Kernel kernel);

  /// What keeps a rule from joining the work of node `from` to that of `to`, which reads it: a choice of the user's, or
  /// their devices. The stages of one node are always joined.
  [[nodiscard]] std::optional<Obstacle> barrier(const dfp::Rule& rule, NodeId from, NodeId to) const;
  /// Whether there is no barrier between a stage and one that reads it.
  [[nodiscard]] bool mayJoin(const dfp::Rule& rule, StageId from, StageId to) const;
  /// Whether the user asked for the cluster to go on after this stage's node.
  [[nodiscard]] bool isJoinAsked(StageId id) const;
  /// An obstacle after this stage, whose remedy works on its node.
  [[nodiscard]] Obstacle obstacleAfter(StageId id, std::string reason,
                                       Obstacle::Remedy remedy = Obstacle::Remedy::None) const;
  /// The one after a stage that is a graph output and has readers too.
  [[nodiscard]] Obstacle obstacleOfOutput(StageId id) const;
  /// `expr` of a stage of `node`, loading what its views load instead of the views.
  [[nodiscard]] kernel::Expr throughViews(const kernel::Expr& expr, NodeId node) const;
  /// The stages that must exist before this one can be computed.
  [[nodiscard]] std::vector<StageId> sourcesOf(StageId id) const;
  /// Whether it is computed by evaluating its body, as opposed to given, concatenated or left to a library.
  [[nodiscard]] bool runsItsBody(StageId id) const;

  /// Records a Knob of `node`'s, and returns the place in `values` of the Recipe's choice, or else 0.
  std::size_t choose(Knob::Kind kind, std::string key, std::vector<std::string> values, NodeId node);

  /// "'relu3'", or its node's label.
  [[nodiscard]] std::string label(StageId id) const;
  /// Records that a rule joined `other`'s node to `chief`'s. The occurrence goes by the first, as the chief has many.
  void recordJoin(const dfp::Rule& rule, StageId chief, StageId other);
  /// Records why `id` is stored. The first reason stands.
  void recordRefusal(const dfp::Rule& rule, StageId id, const Obstacle& obstacle);
};

/// The role of a node that adds one more input to a sum that was split. Its result is always stored.
constexpr std::string_view partialSumRole = "partial sum";

/// Whether computing the stage where it is read costs no more than loading it.
bool isView(const kernel::Stage& stage);

inline std::int64_t wholeBytesOf(const kernel::Stage& stage) {
  return byteSize(stage.type, elementCount(stage.extents));
}

/// 0, 1, 2, ...
std::vector<int> rowMajorOrder(std::size_t rank);

}  // namespace fusescope
