#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "model/node_path.h"
#include "model/tensor.h"

namespace fusescope {

/// Who computes convolutions and matrix products.
enum class HeavyKernels : std::uint8_t { Auto, Generated, OneDnn };

/// An original node: its path, and its name, by which it is found again if the model has changed. What the user types
/// may have either alone, and the name may end in `*` for all that start so.
struct NodeChoice {
  NodePath path;
  std::string name;

  auto operator<=>(const NodeChoice&) const = default;
};

/// Nodes, under the name of what is chosen for them.
using NodeChoices = std::set<std::pair<std::string, NodeChoice>>;

/// Where a model runs.
struct Running {
  std::string backend = "cpu";         ///< or "vulkan" or "onnxruntime"
  std::string device;                  ///< of that back end: its number or a part of its name; empty for the best
  NodeChoices pins;                    ///< nodes that run on "cpu" or "vulkan", whatever the back end
  bool noFallback = false;             ///< an operator that we lack is refused, and not left to ONNX Runtime
  std::vector<std::string> providers;  ///< ONNX Runtime's execution providers, the preferred one first
  std::vector<std::string> customOps;  ///< libraries of operators, for ONNX Runtime to load
  std::string remote;                  ///< "[user@]host[:port]" of the machine that runs it; empty for this one

  bool operator==(const Running&) const = default;
};

/// Changes to what a model takes and gives, applied in this order and before anything else.
struct Edits {
  /// From an operator in the model to the standard one that it is taken for.
  std::map<std::string, std::string> operators;
  /// Only these nodes of the main graph are kept; empty keeps all. Each has its name, by which it is found again if
  /// the model has changed.
  std::map<NodePath, std::string> keptNodes;
  /// The new outputs, each "node:index" or the name of a tensor.
  std::vector<std::string> outNodes;
  /// From "batch" or "input:axis" to a number, which fixes the dimension, or to a name, which frees it.
  std::map<std::string, std::string> dimensions;
  /// From an input's or output's name to its new one.
  std::map<std::string, std::string> renames;
  /// From an input's or output's name, or `*` for all of floats, to the name of an element type.
  std::map<std::string, std::string> inputTypes;
  std::map<std::string, std::string> outputTypes;
  /// From an image input's name to the steps that are put ahead of it.
  std::map<std::string, std::string> preprocessing;
  bool training = false;     ///< the model also takes targets, and gives the loss and its weights' gradients
  std::string loss = "mse";  ///< or "cross-entropy"

  bool operator==(const Edits&) const = default;
};

/// The sizes that an axis may take, both ends included.
struct SizeRange {
  static constexpr std::int64_t unbounded = INT64_MAX;

  std::int64_t least = 0;
  std::int64_t most = unbounded;

  [[nodiscard]] bool isOpen() const { return least != most; }

  bool operator==(const SizeRange&) const = default;
};

/// An input's shape, with at least one axis left open.
struct OpenShape {
  std::string input;
  std::vector<SizeRange> axes;

  bool operator==(const OpenShape&) const = default;
};

/// Sizes for open dimensions. Each goes by its name in the model, by "input:axis", or, with no name, by its place.
/// The input may be `*`, for all that have the axis open, and the axis may be a letter of the format, such as `H`.
using ShapeProfile = std::vector<std::pair<std::string, std::int64_t>>;

/// The shapes that a model is meant for, beyond those of one run.
struct Shaping {
  std::vector<OpenShape> open;  ///< in the order in which they were written
  std::string format = "auto";  ///< which axis of an image is which: "nchw", "nhwc", ...
  std::vector<ShapeProfile> profiles;
  /// For each open dimension in turn: "open", "fixed" at the run's size, or a size. settleShapes() makes edits of them.
  std::vector<std::string> fixing;

  bool operator==(const Shaping&) const = default;
};

/// How a picture becomes an input.
struct ImageReading {
  std::string resize = "stretch";
  std::string normalize = "unit";
  std::vector<double> mean;  ///< for all channels or for each; if empty, that of `normalize`
  std::vector<double> deviation;
  std::string channels = "rgb";

  bool operator==(const ImageReading&) const = default;
};

/// A choice for the whole model, which one for a type of operator overrides, and that in turn one for a node.
struct Layered {
  std::string all;
  std::map<std::string, std::string> byType;
  NodeChoices byNode;

  bool operator==(const Layered&) const = default;
};

/// The values of a tensor that its 8-bit codes cover.
struct ValueRange {
  float least = 0;
  float most = 0;
  std::string means;  ///< of its channels, if a product reads it: see optimizer/precision/channel_means.h

  bool operator==(const ValueRange&) const = default;
};

/// How ranges are found, and those that were.
struct Calibration {
  std::string method = "mse";  ///< or "min-max", "percentile" or "entropy"
  double percentile = 99.99;
  std::vector<std::string> sources;          ///< of samples, as for readSamples(); empty for those of the run
  std::map<std::string, ValueRange> ranges;  ///< by the tensors' names
  int samples = 0;                           ///< of the user's that the ranges come from; 0 if inputs were generated

  bool operator==(const Calibration&) const = default;
};

/// What each node computes in. Strongest first: `types` by node and by type, what is kept, and `types.all` in `scope`.
struct Precisions {
  Layered types{"own"};  ///< names of a Precision
  /// Those that keep the model's own precision. The nodes are chosen for "own".
  NodeChoices keptNodes;
  std::set<std::string, std::less<>> keptTypes;
  std::string scope = "all";  ///< or "matrix" for convolutions and products alone, or "mixed" for `mix` to decide
  /// Changes to the built-in lists: from a type of operator to "lower", "keep", or "follow" for what its inputs are.
  std::map<std::string, std::string> mix;

  std::string scales = "auto";       ///< of int8 activations: "static" from calibration, or "dynamic" in each run
  std::string weightRange = "full";  ///< or "reduced" to 7 bits, so that no pair of products passes 16
  int blockSize = 32;                ///< how many weights share a scale, where only weights are quantized
  Calibration calibration;

  Layered math{"exact"};  ///< or "fast": how functions such as exp are approximated
  Layered sums{"wide"};   ///< or "narrow": a 16-bit node adds up in 16 bits
  bool sparsity = false;  ///< weights with two zeros in every four are kept packed

  bool operator==(const Precisions&) const = default;
};

/// How far the outputs may be from the reference's.
struct ErrorBudget {
  /// From a measure, such as "max-error" or "top1", to its bound for each output by name; "" is for all others.
  std::map<std::string, std::map<std::string, double>> bounds;
  std::map<std::string, std::string> statistics;  ///< what `atol` and `rtol` bound, by output likewise
  bool infinitiesAreEqual = false;

  bool operator==(const ErrorBudget&) const = default;
};

/// What planning takes in the place of its cost model's choices, and how the tuner looks for that.
struct Tuning {
  std::map<std::string, std::string, std::less<>> choices;  ///< from a Knob's key to its value
  /// From "implementation:layer" to a number. Of a layer's implementations that have one, the lowest wins.
  std::map<std::string, int, std::less<>> ranks;
  bool smallChannels = true;  ///< a convolution of at most four channels reads whole rows of a padded image

  std::set<std::string, std::less<>> kinds;  ///< of the knobs that are searched; empty for all
  NodeChoices nodes;                         ///< with `types`, those whose clusters are searched; both empty for all
  std::set<std::string, std::less<>> types;
  bool isThorough = false;
  bool unevenSplits = true;   ///< tiles need not divide their axis
  bool fewerThreads = false;  ///< the search is repeated for half and a quarter of the threads
  int mostRuns = 100;         ///< of one candidate
  int patience = 5;           ///< a knob is left after this many candidates with no gain
  bool beforeRunning = false;
  bool usesKnowledge = false;   ///< what the knowledge base holds for this device fills in `choices`
  bool narrowTraining = false;  ///< a training step's convolutions are also tried in 16 bits

  bool operator==(const Tuning&) const = default;
};

/// How memory is saved, and how much there is. memory::strategiesOf() says what follows from these.
struct MemoryChoices {
  /// Of one strategy. `Auto` leaves it to the preset, and to what a budget needs.
  enum class Use : std::uint8_t { Auto, On, Off };

  std::string preset = "auto";
  std::int64_t budget = 0;   ///< in bytes; 0 for none
  bool countsTotal = false;  ///< the budget is also for inputs, outputs and weights

  Use reuse = Use::Auto;
  Use inPlace = Use::Auto;
  Use reorder = Use::Auto;
  Use splitSums = Use::Auto;
  Use recompute = Use::Auto;
  Use swap = Use::Auto;
  Use streamWeights = Use::Auto;
  Use patches = Use::Auto;
  Use overlap = Use::Auto;       ///< of swaps with kernels
  std::string tileCache = "l2";  ///< what tiles are sized for, or "l1" or "none"
  NodeChoices marks;             ///< nodes whose results are not kept while they wait: "recompute" or "swap"
  bool poison = false;           ///< buffers are overwritten as soon as they are free

  bool operator==(const MemoryChoices&) const = default;
};

/// The processor that a compiled library is for.
struct Shipping {
  std::string architecture = "host";  ///< or "x86_64" or "aarch64"
  std::string level;                  ///< of that architecture, such as "x86-64-v3"; empty for its usual one

  bool operator==(const Shipping&) const = default;
};

/// Aids for working on a model or on Fusescope. They change no result.
struct Debugging {
  std::string folder = "fusescope-debug";    ///< where files are written
  std::set<std::string, std::less<>> dumps;  ///< which are written
  bool clusterTimes = false;
  bool advice = false;
  bool symbols = false;
  bool checks = false;
  bool unoptimized = false;
  std::string log = "warning";

  bool operator==(const Debugging&) const = default;
};

/// Every choice that the user made. Its fields are declared as options in optimizer/options.cpp.
struct Recipe {
  /// The shapes of a run, by the inputs' names after the edits. They are never exported.
  std::map<std::string, Extents> inputShapes;
  int threads = 0;  ///< 0 for all
  /// Names from fusionSwitches(), or "all".
  std::set<std::string, std::less<>> fusionOff;
  /// Those that start off, or that are spared by "all".
  std::set<std::string, std::less<>> fusionOn;
  /// Single occurrences: a switch's name or "all", and a node that it must leave alone.
  NodeChoices fusionOffAt;
  /// "split" ends a cluster after the node, and "join" carries it on even where that seems not to pay.
  NodeChoices boundaries;
  HeavyKernels heavyKernels = HeavyKernels::Auto;
  int opset = 0;                    ///< the newest that an export may move to; 0 for the model's own
  std::string target = "standard";  ///< whose operators an export may use, or "onnxruntime" or "tensorrt"
  double tolerance = 1e-3;          ///< of what rewrites do to an export's outputs
  Precisions precisions;
  ErrorBudget budget;
  Tuning tuning;
  MemoryChoices memory;
  Running running;
  Shipping shipping;
  Edits edits;
  Shaping shaping;
  ImageReading images;

  Debugging debugging;

  /// Whether a rewrite or clustering rule is switched on, if it is one that starts so.
  [[nodiscard]] bool allows(std::string_view rule) const {
    return !fusionOff.contains(rule) && (!fusionOff.contains("all") || fusionOn.contains(rule));
  }

  /// Every field that chooses nodes, but for the edits' `keptNodes`.
  [[nodiscard]] std::vector<NodeChoices*> nodeChoices() {
    return {&fusionOffAt,
            &boundaries,
            &running.pins,
            &precisions.types.byNode,
            &precisions.keptNodes,
            &precisions.math.byNode,
            &precisions.sums.byNode,
            &tuning.nodes,
            &memory.marks};
  }

  bool operator==(const Recipe&) const = default;
};

/// Versioned JSON, holding the options that are not at their defaults.
std::string toJson(const Recipe& recipe);
/// Throws, naming the key or the place, if the text is not a recipe.
Recipe recipeFromJson(std::string_view json);

/// A recipe's file may come from anyone, so it never holds what loads code or contacts a host: custom operators, the
/// providers' settings and the remote machine. They are left out in writing, and refused in reading.
Recipe readRecipe(const std::filesystem::path& file);
void writeRecipe(const Recipe& recipe, const std::filesystem::path& file);

}  // namespace fusescope
