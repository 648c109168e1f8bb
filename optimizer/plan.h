#pragma once

#include <cstdint>
#include <memory>
#include <stop_token>
#include <string>
#include <vector>

#include "model/graph.h"
#include "optimizer/decision.h"
#include "optimizer/target.h"

namespace fusescope {

class WeightCache;
struct MemoryMap;
struct Recipe;
struct Schedule;
struct SteppedPlan;

/// Work that is run and timed as one, described for people. How it runs is in the Schedule.
struct Cluster {
  enum class Kind : std::uint8_t {
    Heavy,    ///< a convolution, matrix product, attention or recurrence, and the element-wise work after it
    Loops,    ///< element-wise, pooling, normalizing and reducing layers in one loop nest
    Reorder,  ///< only moves data
    Host,     ///< an operator that the kernel IR cannot express, or the bookkeeping of a branch or a loop
    Foreign,  ///< runs on ONNX Runtime
    Pending,  ///< nodes whose clusters are known only after a run
  };

  /// Its part in a training step. All of any other model is `Forward`.
  enum class Phase : std::uint8_t { Forward, DataGradient, FilterGradient, Recomputation };

  /// A tensor that comes from outside the cluster.
  struct Input {
    int cluster = none;     ///< the cluster that writes it, or
    int graphInput = none;  ///< its place among the graph's inputs
    ElementType type = ElementType::Unknown;
    Extents extents;
    Obstacle obstacle;  ///< empty where the kinds of the two clusters say it all
  };

  struct Loop {
    std::string name;  ///< "axis 2"
    std::int64_t extent = 0;
    std::int64_t tile = 0;  ///< how much of the extent one tile covers
  };

  struct Buffer {
    std::string name;
    ElementType type = ElementType::Unknown;
    Extents extents;
    Extents tile;  ///< empty if it is stored whole; else the part that exists at a time, halo included
    Extents halo;  ///< by how much neighbouring tiles overlap on each axis
    std::int64_t bytes = 0;
    bool slides = false;            ///< its halo is kept from one tile for the next, and not computed again
    std::vector<NodePath> origins;  ///< of the node that writes it
    /// What one tile in the middle of the cluster's result needs of it: the start and the size on each axis. Both are
    /// empty if no tensor of the cluster is tiled.
    Extents regionStart;
    Extents region;
  };

  Kind kind = Kind::Loops;
  Phase phase = Phase::Forward;
  std::string name;            ///< its chief node's name, or failing that its label
  std::string summary;         ///< "Conv + Add + Relu"
  std::string implementation;  ///< "generated, 6×16 register tile", "oneDNN"
  std::string precision;       ///< what it computes in: "fp32", "int8", "fp32, int4 weights"
  std::string emulation;       ///< if the processor lacks that: "fp16 is computed in fp32 and rounded"
  std::vector<NodeId> nodes;   ///< in Plan::model, in order
  /// The original nodes, sorted. A node that only changes the view of a tensor belongs to a cluster that reads it.
  std::vector<NodePath> origins;

  std::vector<Input> inputs;
  std::vector<int> graphOutputs;  ///< the places of the graph's outputs that it writes
  std::vector<Loop> loops;        ///< outermost first
  std::vector<Buffer> buffers;    ///< what it writes: tiles, then results
  std::string boundary;           ///< why it takes in no more: "not fused: 'relu3' is also a graph output"

  std::int64_t repeats = 1;  ///< how often it runs in one run of the model; its time and MACs are the sum
  std::int64_t macs = 0;
  /// Those that one repeat really does on a CPU: more for halos and for lanes past the last channel, fewer by Winograd.
  std::int64_t executedMacs = 0;
  std::int64_t idleMacs = 0;     ///< of those, the ones in lanes past the last channel
  std::int64_t oddChannels = 0;  ///< the number of channels that leaves most of those
  std::int64_t movedBytes = 0;   ///< that one repeat reads and writes outside its tiles, weights included
  std::int64_t movedWeightBytes = 0;
  std::int64_t weightBytes = 0;
  std::int64_t ownBytes = 0;   ///< its results, tiles and scratch
  std::int64_t liveBytes = 0;  ///< all activations that are alive while it runs, its own included

  /// The whole size of the tensors that exist only as tiles.
  [[nodiscard]] std::int64_t bytesKeptOut() const;
};

/// Everything that is decided before code is generated. The same model, Recipe and Target give the same Plan.
struct Plan {
  Model model;  ///< optimized, and specialized for the run's shapes
  Target target;
  std::vector<Cluster> clusters;     ///< in the order that they run
  std::vector<Decision> decisions;   ///< of rewrites and of clustering
  std::vector<Knob> knobs;           ///< once for each place; none in a Plan with steps
  std::int64_t activationBytes = 0;  ///< the arena, and every thread's tiles and scratch
  std::int64_t weightBytes = 0;
  std::shared_ptr<const MemoryMap> memory;  ///< see optimizer/memory/map.h; null in a Plan with steps
  /// The clusters and the figures depend on the data, or on another runtime. A run settles them.
  bool isProvisional = false;
  std::vector<PrecisionDecision> precisions;  ///< empty if the Recipe chooses none

  // For back ends: the first for a model that is all kernels of known shapes, and otherwise the second.
  std::shared_ptr<const Schedule> schedule;  ///< see optimizer/schedule.h
  std::shared_ptr<const SteppedPlan> steps;  ///< see optimizer/stepped_plan.h
};
using PlanPtr = std::shared_ptr<const Plan>;

/// Rewrites, specializes (for the Recipe's input shapes), lowers, clusters and plans memory. Reads no large weight.
PlanPtr makePlan(const Model& original, const Recipe& recipe, const Target& target, const std::stop_token& stop = {},
                 WeightCache* cache = nullptr);

}  // namespace fusescope
