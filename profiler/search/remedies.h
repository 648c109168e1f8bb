#pragma once

#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "model/cost.h"
#include "profiler/accuracy/examiner.h"
#include "profiler/search/search.h"

namespace fusescope::search {

/// A higher precision for one node of the rewritten model. Of two for the same node, the later is the wider, and wins.
struct Remedy {
  std::vector<NodePath> nodes;  ///< the original nodes, the chief one first
  Precision precision = Precision::Fp32;
  /// The error that the node adds in the search's target when it is fed exact inputs, if that was measured.
  std::optional<double> addedError;
  /// What it adds to time and size, as counted and not measured. The whole lowered model costs about 1.
  double cost = 0;

  [[nodiscard]] bool isUrgent() const;
};

/// The nodes that a search may raise, and what is gained and paid for each.
class Remedies {
 public:
  /// `lowered` has every node in the target, but for the user's own choices, which no remedy touches.
  Remedies(Examiner& examiner, const Recipe& lowered, const SearchSettings& settings);

  /// One for each node.
  [[nodiscard]] std::vector<Remedy> alongGraph() const;
  /// By the error that each takes away for its cost, those of nodes that overflow first. `runs` counts what it runs.
  [[nodiscard]] std::vector<Remedy> mostPromisingFirst(std::size_t& runs, const Monitor& monitor) const;

 private:
  /// The rewritten nodes that have the same chief node, and so cannot be chosen apart.
  struct Candidate {
    std::vector<NodePath> nodes;
    Cost cost;
  };

  [[nodiscard]] double costIn(const Candidate& candidate, Precision precision) const;
  [[nodiscard]] std::map<NodePath, double> errorsIn(Precision precision, const Monitor& monitor) const;

  Examiner& m_examiner;
  Recipe m_lowered;
  SearchSettings m_settings;
  std::vector<Candidate> m_candidates;
  Cost m_whole;
};

/// The last of these for each node, along the graph.
std::vector<Remedy> inEffect(std::span<const Remedy> remedies);
/// With a choice for each of their nodes.
Recipe withRemedies(Recipe recipe, std::span<const Remedy> remedies, const Model& original);

}  // namespace fusescope::search
