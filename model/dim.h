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
class Dim {
 public:
  /// Unknown. Arithmetic on an unknown size gives an unknown size.
  Dim() = default;
  Dim(std::int64_t number);  // NOLINT(google-explicit-constructor): a number is a size
  static Dim symbol(std::string name);

  [[nodiscard]] bool isKnown() const;
  [[nodiscard]] std::optional<std::int64_t> number() const;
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
  struct Expression;

  std::optional<std::int64_t> m_number;
  std::shared_ptr<const Expression> m_expression;
};

using Shape = std::vector<Dim>;

/// "[batch, 12, sequence, 32]"
std::string toString(const Shape& shape);

}  // namespace fusescope
