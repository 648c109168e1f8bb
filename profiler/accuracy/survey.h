#pragma once

#include <optional>
#include <string>
#include <vector>

#include "optimizer/precision/retyping.h"
#include "profiler/accuracy/report.h"
#include "profiler/accuracy/windows.h"

namespace fusescope {

/// A tensor of the run under test and the one that it is held against, with what comparing them shows.
struct Pairing {
  ValueId tested = none;  ///< in the graph under test
  ValueId base = none;  ///< what it stands for in the base; none for a Cast to 16 bits, which is held against its input

  Difference difference;
  Histograms histograms;
  double largest = 0;
  double largestOfReference = 0;
  ElementType type = ElementType::Float32;
  std::optional<std::size_t> firstNotFinite;  ///< the sample
};

/// Compares the inner tensors of a model with those of its base.
struct Survey {
  const Model& base;
  const Model& tested;
  std::vector<Pairing> pairings;  ///< along the graph under test

  /// Pairs these results of the base with their counterparts, and every Cast to 16 bits with what it reads: that may
  /// overflow, and the node after it hide the infinity.
  Survey(const Model& base, const Retyped& retyped, std::span<const ValueId> results);

  /// With no `reference`, the base's tensors are in the run under test too.
  void run(const Fetch& fetchTested, const Fetch& reference, const SampleSet& samples, std::int64_t windowBytes,
           const std::string& stage, const Monitor& monitor);

  /// Along the base.
  [[nodiscard]] std::vector<TensorAccuracy> tensors() const;
  [[nodiscard]] std::vector<AddedError> addedErrors() const;
  [[nodiscard]] std::optional<Overflow> firstOverflow() const;

 private:
  [[nodiscard]] const Value& referenceOf(const Pairing& pairing) const;
};

/// The nodes' plain tensors that depend on an input, along the graph: those of floats, and with `ofAnyType` all.
std::vector<ValueId> variableResultsOf(const Graph& graph, bool ofAnyType = false);

}  // namespace fusescope
