#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "optimizer/decision.h"
#include "profiler/accuracy/sample_set.h"
#include "profiler/accuracy/verdict.h"
#include "profiler/precision_check.h"
#include "profiler/worker.h"

namespace fusescope {

/// Which nodes are tried in the higher precision.
enum class SearchMethod : std::uint8_t {
  WorstFirst,  ///< those that add most error for their cost; then each that proves unnecessary is given back
  Bisect,      ///< the first or last k, with k found by halving
  Linear,      ///< likewise, with k = 0, 1, 2, ...
};

/// Whether bisect and linear keep the first nodes or the last.
enum class SearchDirection : std::uint8_t { Forward, Reverse };

/// What is minimized under the budget.
enum class SearchGoal : std::uint8_t { Latency, Size };

/// Each in the order of its enumeration: "worst-first", "bisect", "linear"; "forward", "reverse"; "latency", "size".
std::span<const std::string_view> searchMethodNames();
std::span<const std::string_view> searchDirectionNames();
std::span<const std::string_view> searchGoalNames();

/// fp16, bf16, int8, int8-weights and int4-weights.
std::span<const Precision> searchTargets();
/// What a node may fall back to from one of those.
std::vector<Precision> fallbacksFrom(Precision target);

struct SearchSettings {
  Precision to = Precision::Fp16;
  /// Absent, it is fp32; but a node that leaves int8 or int4-weights keeps its weights in 8 bits if the budget allows.
  std::optional<Precision> fallback;
  SearchMethod method = SearchMethod::WorstFirst;
  SearchDirection direction = SearchDirection::Forward;
  SearchGoal goal = SearchGoal::Latency;
  double heldOutShare = 0.25;     ///< of the samples, which the search does not see
  std::optional<double> seconds;  ///< after which it ends as if it were cancelled, once a trial has met the budget
  bool measuresLatency = true;
};

struct SearchRequest {
  std::filesystem::path source;
  Model model;  ///< what `source` holds
  /// With the budget. Its choices for nodes and for types of operators stand, and `to` replaces that for the model.
  Recipe recipe;
  SampleSet samples;             ///< if there is none, one is generated
  std::filesystem::path golden;  ///< see Examination
  SearchSettings settings;
};

/// One mix of precisions that was run.
struct SearchTrial {
  std::size_t number = 0;  ///< its place among the trials
  std::string label;       ///< "all in int8, calibrated by entropy", "the worst 4 kept"
  Recipe recipe;           ///< whole, with its ranges: it can be applied or exported as it is
  std::size_t kept = 0;    ///< how many nodes the search has in a higher precision
  double error = 0;        ///< the worst output's max |a - b| / max |b|; infinite for a NaN
  double share = 0;        ///< of the budget that it uses, on whichever runtime was tried and is worst
  std::int64_t bytes = 0;  ///< of its file
  /// On what the Recipe ships on. Only some trials are timed.
  std::optional<Timing> latency;

  [[nodiscard]] bool passes() const { return share <= 1; }
  /// Milliseconds or bytes; absent if it was not timed.
  [[nodiscard]] std::optional<double> cost(SearchGoal goal) const;
};

/// The places of the trials that no other beats in both error and cost, the cheapest first.
std::vector<std::size_t> paretoFront(std::span<const SearchTrial> trials, SearchGoal goal);

/// A node of the rewritten model that the search has left in a higher precision.
struct KeptNode {
  std::vector<NodePath> nodes;     ///< the original nodes whose work it does, the chief one first
  std::vector<std::string> names;  ///< of those, as nameForChoosing() gives them
  std::string label;               ///< "Mul 'n41'"
  Precision precision = Precision::Fp32;
  std::string reason;  ///< "it overflows fp16", "it adds an error of 0.03"
};

struct SearchResult {
  SearchSettings settings;
  std::vector<SearchTrial> trials;
  /// The place of the best trial that meets the budget or, if none does, of the closest. Absent if none was run.
  std::optional<std::size_t> best;
  bool isMet = false;       ///< the best trial meets the budget
  bool wasStopped = false;  ///< cancelled or out of time, so a better mix may exist

  // These are of the best trial.
  std::vector<KeptNode> kept;
  std::vector<PrecisionDecision> decisions;
  Verdict verdict;                 ///< on the samples of the search, with the tolerance that each output would need
  PrecisionCheck check;            ///< that, on each runtime
  std::optional<Verdict> heldOut;  ///< on the others, if there are any
  bool heldOutWereSeen = false;    ///< a first answer missed the budget on those, so the search went on with all

  SearchTrial original;  ///< with no node lowered; it is not among the trials
  std::size_t runs = 0;  ///< of the model over the samples: the trials, and those that found each node's error
  std::string device;    ///< on which latency was measured, as Profile::device()
  /// What else it changed, and why: "weight-range is reduced, as ONNX Runtime saturates on this processor".
  std::vector<std::string> notes;
  std::vector<std::string> warnings;

  /// The least of the trials that keep no node; infinite if none of them is finite.
  [[nodiscard]] double errorWithAllLowered() const;
  /// "4 nodes stay in fp32: output 'y' has max-error 0.004 (at most 0.02)", or what could be met instead.
  [[nodiscard]] std::string describe() const;
};

/// Called on the searching thread after each trial, and again with the same `number` if more is learned of it.
using TrialReport = std::function<void(const SearchTrial&)>;

/// Lowers as much of the model as the Recipe's budget allows. The answer meets it by our strict run and, wherever it
/// has the kernels, on ONNX Runtime. Cancelling does not throw: the result is the best so far.
[[nodiscard]] SearchResult searchPrecisions(Worker& worker, const SearchRequest& request, const Monitor& monitor = {},
                                            const TrialReport& onTrial = {});

}  // namespace fusescope
