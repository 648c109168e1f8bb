#pragma once

#include <string_view>
#include <vector>

#include "model/gradients/writer.h"
#include "model/ops/call.h"

namespace fusescope::gradients {

/// A node of the model on the way back: the gradient of its first result is known, and that of an input is wanted.
struct Question {
  const ops::Call& call;
  std::size_t slot = 0;
  ValueId dy = none;

  [[nodiscard]] ValueId input(std::size_t place) const { return call.node().input(place); }
  /// The input whose gradient is wanted.
  [[nodiscard]] ValueId x() const { return input(slot); }
  [[nodiscard]] ValueId y() const { return call.node().outputs.front(); }
};

/// The gradient of a standard operator.
struct Rule {
  static constexpr std::size_t allInputs = SIZE_MAX;

  std::string_view op;
  /// Writes the nodes that compute it. The result has the shape of `x`.
  ValueId (*derive)(Writer& w, const Question& q) = nullptr;
  /// How many inputs have one. The others are settings or statistics, and not learned.
  std::size_t inputs = 1;
};
using Rules = std::vector<Rule>;

const Rules& allRules();
/// Null if there is none.
const Rule* findRule(const Node& node);

// The families, one file each.
Rules convolutionRules();
Rules elementWiseRules();
Rules layoutRules();
Rules matrixRules();
Rules normalizationRules();
Rules poolingRules();

}  // namespace fusescope::gradients
