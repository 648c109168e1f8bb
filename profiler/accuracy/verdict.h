#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "optimizer/recipe.h"
#include "profiler/accuracy/difference.h"

namespace fusescope {

/// The bound on `max-error` of an output for which the budget has none at all.
constexpr double defaultMaxError = 0.01;

/// One bound on one output. The measures are in optimizer/precision/measures.h.
struct BoundCheck {
  std::string measure;  ///< "max-error", "top1"; `atol` and `rtol` are one check, "tolerance"
  double value = 0;     ///< for "tolerance", the factor by which both would have to grow
  double bound = 0;
  double share = 0;  ///< of the bound that is used: over 1 is a miss

  /// "max-error 0.03 (at most 0.01)"
  [[nodiscard]] std::string describe() const;
};

/// Neighbouring channels of an output whose ranges are alike.
struct ChannelGroup {
  std::int64_t first = 0;
  std::int64_t count = 0;
  double largest = 0;   ///< max |b|
  double absolute = 0;  ///< max |a - b|
  double relative = 0;  ///< the one over the other

  /// "channels 4 to 83"
  [[nodiscard]] std::string describe() const;
};

struct OutputVerdict {
  std::string name;
  Difference difference;  ///< its `relative` is the `max-error` that this output would need
  std::vector<BoundCheck> checks;
  double share = 0;       ///< the largest of theirs
  double atolNeeded = 0;  ///< either of these alone would pass, with the output's statistic
  double rtolNeeded = 0;
  int channelAxis = -1;                ///< along which ranges differ widely, if they do
  std::vector<ChannelGroup> channels;  ///< empty if they do not
};

struct Verdict {
  /// How much of the budget is used, by the worst check: over 1 is a miss, and a NaN makes it infinite.
  double share = 0;
  bool isStated = false;  ///< the budget has a bound, and not only the default
  std::vector<OutputVerdict> outputs;
  std::vector<std::string> warnings;  ///< a ruined channel that the budget does not notice
  std::size_t samples = 0;

  [[nodiscard]] bool passes() const { return share <= 1; }
  /// The worst output's max |a - b| / max |b|.
  [[nodiscard]] double maxError() const;
  /// The worst check: "output 'y' has max-error 0.03 (at most 0.01)"
  [[nodiscard]] std::string describe() const;
};

/// Holds the outputs of one sample after another against a budget, and keeps none of them.
class BudgetCheck {
 public:
  /// Throws, suggesting near names, if the budget names an output that is not among these.
  BudgetCheck(const ErrorBudget& budget, std::span<const std::string> outputs);
  ~BudgetCheck();
  BudgetCheck(const BudgetCheck&) = delete;
  BudgetCheck& operator=(const BudgetCheck&) = delete;

  /// The two may differ in their element types.
  void add(std::span<const Tensor> tested, std::span<const Tensor> reference);
  [[nodiscard]] Verdict verdict() const;

 private:
  class Output;

  std::vector<Output> m_outputs;
  bool m_isStated = false;
  std::size_t m_samples = 0;
};

}  // namespace fusescope
