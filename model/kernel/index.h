#pragma once

#include <compare>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "model/tensor.h"

namespace fusescope::kernel {

class Expr;

/// A loop counter that runs over [0, extent). A stage's axes are numbered from 0, and reductions from
/// `firstReductionId`.
struct Variable {
  int id = 0;
  std::int64_t extent = 1;

  auto operator<=>(const Variable&) const = default;
};
constexpr int firstReductionId = 64;

/// The integers from `first` to `last`, both included.
struct Interval {
  std::int64_t first = 0;
  std::int64_t last = 0;

  [[nodiscard]] std::int64_t size() const { return last - first + 1; }
  bool operator==(const Interval&) const = default;
};

/// A position along an axis: a constant plus multiples of variables, of quotients and remainders of other indices,
/// and of values read from a tensor. Always simplified, so that views that undo each other leave nothing behind:
/// with x = 14*row + column, (x / 14)*28 + (x % 14)*2 is 28*row + 2*column.
class Index {
 public:
  struct Term {
    enum class Kind : std::uint8_t { Variable, Quotient, Remainder, Data };

    Kind kind = Kind::Variable;
    int variable = 0;                      ///< Variable: its id
    std::int64_t size = 1;                 ///< Variable and Data: the extent. Quotient and Remainder: the divisor
    std::shared_ptr<const Index> operand;  ///< Quotient and Remainder
    std::shared_ptr<const Expr> data;      ///< Data
    std::int64_t scale = 1;
  };

  Index() = default;
  Index(std::int64_t constant) : m_constant(constant) {}  // NOLINT(google-explicit-constructor): a number is an index
  Index(Variable variable);                               // NOLINT(google-explicit-constructor): so is a counter
  explicit Index(Term term) : m_terms{std::move(term)} {}
  /// An int64 computed from a tensor's elements. A value outside [0, extent) is an error of the run, never a wild read.
  static Index fromData(const Expr& value, std::int64_t extent);

  [[nodiscard]] std::int64_t constant() const { return m_constant; }
  [[nodiscard]] const std::vector<Term>& terms() const { return m_terms; }
  [[nodiscard]] bool isConstant() const { return m_terms.empty(); }
  /// A constant plus multiples of variables, and nothing else.
  [[nodiscard]] bool isAffine() const;
  [[nodiscard]] bool readsData() const;
  [[nodiscard]] bool uses(int variable) const;
  /// How far the index moves when the variable grows by one; absent if that varies.
  [[nodiscard]] std::optional<std::int64_t> strideOf(int variable) const;
  /// Bounds on the index while each variable stays within what `rangeOf` gives for it; by default, its whole extent.
  [[nodiscard]] Interval range(const std::function<Interval(Variable)>& rangeOf = {}) const;
  /// Built again from what `onVariable` and `onData` give for its leaves.
  [[nodiscard]] Index rebuilt(const std::function<Index(Variable)>& onVariable,
                              const std::function<Expr(const Expr&)>& onData) const;
  /// "2*i2 + r0 - 1"
  [[nodiscard]] std::string toString() const;

  friend Index operator+(const Index& a, const Index& b);
  friend Index operator-(const Index& a, const Index& b) { return a + b * -1; }
  friend Index operator*(const Index& a, std::int64_t factor);
  /// Rounds down. The divisor is positive.
  friend Index operator/(const Index& a, std::int64_t divisor);
  /// Never negative. The divisor is positive.
  friend Index operator%(const Index& a, std::int64_t divisor);
  friend std::strong_ordering operator<=>(const Index& a, const Index& b);
  friend bool operator==(const Index& a, const Index& b) { return (a <=> b) == 0; }

 private:
  void add(const Term& term);
  void rejoinDivisions();

  std::int64_t m_constant = 0;
  std::vector<Term> m_terms;  ///< sorted, and none of scale 0
};

/// One index for each axis of a tensor.
using Point = std::vector<Index>;

/// The point (i0, i1, ...) that ranges over a stage of these extents.
Point axesOf(const Extents& extents);
/// The sum of each index times its stride.
Index offsetOf(std::span<const Index> point, std::span<const std::int64_t> strides);
/// The row-major position of a point, and its inverse. One after the other, they make a reshape.
Index flatten(const Point& point, const Extents& extents);
Point unflatten(const Index& position, const Extents& extents);

constexpr std::int64_t floorDiv(std::int64_t a, std::int64_t divisor) {
  return (a / divisor) - (a % divisor < 0 ? 1 : 0);
}
constexpr std::int64_t ceilDiv(std::int64_t a, std::int64_t divisor) { return floorDiv(a + divisor - 1, divisor); }
constexpr std::int64_t roundUp(std::int64_t a, std::int64_t multiple) { return ceilDiv(a, multiple) * multiple; }

}  // namespace fusescope::kernel
