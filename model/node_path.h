#pragma once

#include <compare>
#include <string>
#include <vector>

namespace fusescope {

/// A node's identity: its place in the original file. Names will not do, as they can be empty or repeated.
/// {7} is the main graph's eighth node; {7, 1, 3} is the fourth node of that node's second body.
struct NodePath {
  std::vector<int> steps;

  /// "7/1/3"
  [[nodiscard]] std::string toString() const {
    std::string text;
    for (const int step : steps) text += (text.empty() ? "" : "/") + std::to_string(step);
    return text;
  }

  auto operator<=>(const NodePath&) const = default;
};

}  // namespace fusescope
