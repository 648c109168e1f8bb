#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace fusescope {

/// The size of an axis: a number, an expression over named sizes such as `2*sequence + 1`, or unknown.
/// Expressions are kept in one canonical form, so `batch*sequence*384 / (batch*sequence)` is the number 384.
/// A named size is taken to be at least 1. An expression that overflows or grows very long is unknown.
class Dim {
 public:
  /// Unknown. Arithmetic on an unknown size gives an unknown size.
  Dim() = default;
  Dim(std::int64_t number);  // NOLINT(google-explicit-constructor): a number is a size
  static Dim symbol(std::string name);
  static Dim min(const Dim& a, const Dim& b);
  static Dim max(const Dim& a, const Dim& b);
  /// min(size, limit), for a limit that the size is meant to stay within. It is shown as the size alone.
  static Dim capped(const Dim& size, std::int64_t limit);

  [[nodiscard]] bool isKnown() const;
  [[nodiscard]] std::optional<std::int64_t> number() const;
  /// The name, if this is nothing but a named size.
  [[nodiscard]] std::optional<std::string> name() const;
  /// A number that the size is never below: as a rule, what it is when every named size is 1.
  [[nodiscard]] std::optional<std::int64_t> least() const;
  /// True only where that is sure.
  [[nodiscard]] bool isAtLeast(const Dim& other) const;
  /// With the given symbols replaced by numbers.
  [[nodiscard]] Dim bound(const std::map<std::string, std::int64_t>& sizes) const;
  /// "12", "batch", "2*sequence + 1" or "?"
  [[nodiscard]] std::string toString() const;

  friend Dim operator+(const Dim& a, const Dim& b);
  friend Dim operator-(const Dim& a, const Dim& b);
  friend Dim operator*(const Dim& a, const Dim& b);
  /// Rounds down.
  friend Dim operator/(const Dim& a, const Dim& b);
  /// True only where the sizes are sure to be equal: an unknown size equals nothing.
  friend bool operator==(const Dim& a, const Dim& b);

 private:
  class Expression;

  std::optional<std::int64_t> m_number;
  std::shared_ptr<const Expression> m_expression;
};

using Shape = std::vector<Dim>;

/// "[batch, 12, sequence, 32]"
std::string toString(const Shape& shape);

}  // namespace fusescope
