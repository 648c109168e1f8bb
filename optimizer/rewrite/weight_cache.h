#pragma once

#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "model/graph.h"

namespace fusescope {
namespace rewriting {
class Replacement;
}

/// The large weights that the last few rewrites of one model made. A rewrite that makes one of them again gets the very
/// same tensor, whose elements may be computed already. For one thread at a time.
class WeightCache {
 public:
  /// Starts a rewrite. Forgets all that is of another model, and what has not been wanted for some time.
  void begin(const Model& original);
  /// Swaps the large weights of a replacement in the main graph for those that are known, and keeps the others.
  /// Returns a serial number for each of its values, or 0.
  std::vector<int> share(std::string_view rule, rewriting::Replacement& replacement);
  /// Notes the name that a weight got in the graph.
  void name(int serial, const std::string& name);

 private:
  struct Entry {
    Tensor tensor;
    int serial = 0;
    int lastWanted = 0;
  };

  [[nodiscard]] std::string sourcesOf(const rewriting::Replacement& replacement) const;

  GraphPtr m_original;
  int m_rewrites = 0;
  int m_serials = 0;
  std::unordered_map<std::string, Entry> m_entries;  ///< by all that they are made from
  std::unordered_map<std::string, int> m_named;      ///< in this rewrite
};

}  // namespace fusescope
