#include "model/dim.h"

#include <algorithm>
#include <compare>
#include <numeric>

#include "model/text.h"

namespace fusescope {

/// A sum of multiples of products of atoms. An atom is a named size, or an operation that does not simplify.
class Dim::Expression {
 public:
  enum class Kind : std::uint8_t { Symbol, Quotient, Min, Max, Capped };

  struct Atom {
    Kind kind = Kind::Symbol;
    std::string name;
    Dim a;
    Dim b;
    std::string key;  ///< equal for equal atoms, and for no others

    auto operator<=>(const Atom& other) const { return key <=> other.key; }
    bool operator==(const Atom& other) const { return key == other.key; }
  };

  /// Sorted. Empty for the constant term.
  using Product = std::vector<Atom>;

  /// Higher degrees first, which is both the order to print in and the one that long division needs.
  struct ByDegree {
    bool operator()(const Product& a, const Product& b) const {
      return a.size() != b.size() ? a.size() > b.size() : a < b;
    }
  };
  using Terms = std::map<Product, std::int64_t, ByDegree>;

  Terms terms;

  static Terms termsOf(const Dim& dim) {
    if (dim.m_expression) return dim.m_expression->terms;
    return dim.m_number.value_or(0) == 0 ? Terms() : Terms{{Product(), *dim.m_number}};
  }

  static Dim dimOf(Terms terms) {
    constexpr std::size_t longestKey = 1000;
    std::erase_if(terms, [](const auto& term) { return term.second == 0; });
    if (terms.empty()) return 0;
    if (terms.begin()->first.empty()) return terms.begin()->second;
    if (keyOf(terms).size() > longestKey) return {};
    Dim dim;
    dim.m_expression = std::make_shared<const Expression>(std::move(terms));
    return dim;
  }

  static Dim operation(Kind kind, const Dim& a, const Dim& b) {
    if (!a.isKnown() || !b.isKnown()) return {};
    std::string keyA = keyOf(termsOf(a));
    std::string keyB = keyOf(termsOf(b));
    const bool swap = (kind == Kind::Min || kind == Kind::Max) && keyB < keyA;
    if (swap) std::swap(keyA, keyB);
    const std::string key = formatted("~{}({},{})", static_cast<int>(kind), keyA, keyB);
    return dimOf({{{Atom{.kind = kind, .a = swap ? b : a, .b = swap ? a : b, .key = key}}, 1}});
  }

  /// The atom, if the size is nothing else.
  static const Atom* soleAtom(const Dim& dim) {
    if (!dim.m_expression || dim.m_expression->terms.size() != 1) return nullptr;
    const auto& [product, scale] = *dim.m_expression->terms.begin();
    return scale == 1 && product.size() == 1 ? product.data() : nullptr;
  }

  static std::optional<std::int64_t> leastOf(const Dim& dim) {
    if (!dim.m_expression) return dim.m_number;
    Dim sum = 0;
    for (const auto& [product, scale] : dim.m_expression->terms) {
      if (scale < 0 && !product.empty()) return std::nullopt;
      Dim term = scale;
      for (const Atom& atom : product) {
        const auto least = leastOf(atom);
        if (!least || *least < 0) return std::nullopt;
        term = term * *least;
      }
      sum = sum + term;
    }
    return sum.m_number;
  }

  /// Takes the whole multiples of the divisor out, and joins a quotient of a quotient into one.
  static Dim dividedByNumber(const Dim& dividend, std::int64_t divisor) {
    Terms whole;
    Terms rest;
    std::int64_t common = divisor;
    for (const auto& [product, scale] : termsOf(dividend)) {
      std::int64_t left = scale % divisor;
      if (left < 0) left += divisor;
      if (!product.empty() && left != 0) left = scale;
      whole[product] = left == scale ? 0 : (scale / divisor) - (scale % divisor < 0 ? 1 : 0);
      rest[product] = left;
      if (!product.empty()) common = std::gcd(common, left);
    }
    if (common == divisor) return dimOf(whole);
    for (auto& term : rest) term.second /= common;
    divisor /= common;
    const Dim remainder = dimOf(rest);
    for (const auto& [product, scale] : rest) {
      if (scale != 1 || product.size() != 1 || product[0].kind != Kind::Quotient || !product[0].b.m_number) continue;
      const Atom& inner = product[0];
      return dimOf(whole) + ((inner.a + ((remainder - dimOf({{product, 1}})) * inner.b)) / (inner.b * divisor));
    }
    return dimOf(whole) + operation(Kind::Quotient, remainder, divisor);
  }

  /// Long division. Unknown if it leaves a remainder.
  static Dim dividedExactly(Dim dividend, const Dim& divisor) {
    const auto& [leading, leadingScale] = *divisor.m_expression->terms.begin();
    Dim quotient = 0;
    while (dividend.m_expression) {
      const auto& [product, scale] = *dividend.m_expression->terms.begin();
      if (scale % leadingScale != 0 || !std::ranges::includes(product, leading)) return {};
      Product factor;
      std::ranges::set_difference(product, leading, std::back_inserter(factor));
      const Dim term = dimOf({{factor, scale / leadingScale}});
      quotient = quotient + term;
      dividend = dividend - (term * divisor);
    }
    return dividend == 0 ? quotient : Dim();
  }

  static Dim bound(const Atom& atom, const std::map<std::string, std::int64_t>& sizes) {
    if (atom.kind == Kind::Symbol) {
      const auto size = sizes.find(atom.name);
      return size == sizes.end() ? symbol(atom.name) : Dim(size->second);
    }
    const Dim a = atom.a.bound(sizes);
    const Dim b = atom.b.bound(sizes);
    if (atom.kind == Kind::Quotient) return a / b;
    if (atom.kind == Kind::Capped) return capped(a, b.m_number.value_or(0));
    return atom.kind == Kind::Min ? min(a, b) : max(a, b);
  }

  /// `alone` says that nothing multiplies the atom, so that it needs no brackets.
  static std::string toString(const Atom& atom, bool alone) {
    const auto operand = [](const Dim& dim) {
      return dim.number() || dim.name() ? dim.toString() : "(" + dim.toString() + ")";
    };
    switch (atom.kind) {
      case Kind::Symbol: return atom.name;
      case Kind::Capped: return alone ? atom.a.toString() : operand(atom.a);
      case Kind::Quotient:
        return formatted("{}{}/{}{}", alone ? "" : "(", operand(atom.a), operand(atom.b), alone ? "" : ")");
      default:
        return formatted("{}({}, {})", atom.kind == Kind::Min ? "min" : "max", atom.a.toString(), atom.b.toString());
    }
  }

 private:
  static std::string keyOf(const Terms& terms) {
    std::string key;
    for (const auto& [product, scale] : terms) {
      for (const Atom& atom : product) key += atom.key;
      key += "~+" + std::to_string(scale);
    }
    return key;
  }

  static std::optional<std::int64_t> leastOf(const Atom& atom) {
    if (atom.kind == Kind::Symbol) return 1;
    const auto a = leastOf(atom.a);
    const auto b = leastOf(atom.b);
    if (atom.kind == Kind::Max) return std::max(a, b);  // an absent bound is less than any other
    if (!a || !b) return std::nullopt;
    if (atom.kind != Kind::Quotient) return std::min(a, b);
    if (*a < 0 || *b < 1) return std::nullopt;
    return atom.b.m_number ? *a / *b : 0;
  }
};

Dim::Dim(std::int64_t number) : m_number(number) {}

Dim Dim::symbol(std::string name) {
  // A long name stands in the key by its hash, so that it does not count as a long expression.
  constexpr std::size_t longestName = 64;
  std::string key = name.size() <= longestName ? name : std::to_string(std::hash<std::string>()(name));
  key += formatted("~{};", name.size());
  return Expression::dimOf({{{Expression::Atom{.name = std::move(name), .key = std::move(key)}}, 1}});
}

Dim Dim::min(const Dim& a, const Dim& b) {
  if (b.isAtLeast(a)) return a;
  return a.isAtLeast(b) ? b : Expression::operation(Expression::Kind::Min, a, b);
}

Dim Dim::max(const Dim& a, const Dim& b) {
  if (a.isAtLeast(b)) return a;
  return b.isAtLeast(a) ? b : Expression::operation(Expression::Kind::Max, a, b);
}

Dim Dim::capped(const Dim& size, std::int64_t limit) {
  if (Dim(limit).isAtLeast(size)) return size;
  return size.isAtLeast(limit) ? limit : Expression::operation(Expression::Kind::Capped, size, limit);
}

bool Dim::isKnown() const { return m_number || m_expression; }

std::optional<std::int64_t> Dim::number() const { return m_number; }

std::optional<std::string> Dim::name() const {
  const auto* atom = Expression::soleAtom(*this);
  return atom && atom->kind == Expression::Kind::Symbol ? std::optional(atom->name) : std::nullopt;
}

std::optional<std::int64_t> Dim::least() const { return Expression::leastOf(*this); }

bool Dim::isAtLeast(const Dim& other) const {
  using enum Expression::Kind;
  if (m_number && other.m_number) return *m_number >= *other.m_number;
  if ((*this - other).least().value_or(-1) >= 0) return true;
  if (const auto* atom = Expression::soleAtom(other); atom && (atom->kind == Min || atom->kind == Capped)) {
    return isAtLeast(atom->a) || isAtLeast(atom->b);
  }
  const auto* atom = Expression::soleAtom(*this);
  return atom && atom->kind == Max && (atom->a.isAtLeast(other) || atom->b.isAtLeast(other));
}

Dim Dim::bound(const std::map<std::string, std::int64_t>& sizes) const {
  if (!m_expression) return *this;
  Dim sum = 0;
  for (const auto& [product, scale] : m_expression->terms) {
    Dim term = scale;
    for (const auto& atom : product) term = term * Expression::bound(atom, sizes);
    sum = sum + term;
  }
  return sum;
}

std::string Dim::toString() const {
  if (!m_expression) return m_number ? std::to_string(*m_number) : "?";
  std::string text;
  for (const auto& [product, scale] : m_expression->terms) {
    if (!text.empty()) text += scale < 0 ? " - " : " + ";
    if (text.empty() && scale < 0) text = "-";
    if (product.empty() || (scale != 1 && scale != -1)) {
      text += std::to_string(scale).substr(scale < 0 ? 1 : 0) + (product.empty() ? "" : "*");
    }
    const bool alone = scale == 1 && product.size() == 1;
    text += joined(product, "*", [&](const auto& atom) { return Expression::toString(atom, alone); });
  }
  return text;
}

Dim operator+(const Dim& a, const Dim& b) {
  if (!a.isKnown() || !b.isKnown()) return {};
  if (a.m_number && b.m_number) {
    std::int64_t sum = 0;
    return __builtin_add_overflow(*a.m_number, *b.m_number, &sum) ? Dim() : Dim(sum);
  }
  if (a == 0 || b == 0) return a == 0 ? b : a;
  auto terms = Dim::Expression::termsOf(a);
  for (const auto& [product, scale] : Dim::Expression::termsOf(b)) {
    std::int64_t& sum = terms[product];
    if (__builtin_add_overflow(sum, scale, &sum)) return {};
  }
  return Dim::Expression::dimOf(std::move(terms));
}

Dim operator-(const Dim& a, const Dim& b) { return a == b ? Dim(0) : a + (b * -1); }

Dim operator*(const Dim& a, const Dim& b) {
  if (!a.isKnown() || !b.isKnown()) return {};
  if (a.m_number && b.m_number) {
    std::int64_t product = 0;
    return __builtin_mul_overflow(*a.m_number, *b.m_number, &product) ? Dim() : Dim(product);
  }
  if (a == 1 || b == 1) return a == 1 ? b : a;
  Dim::Expression::Terms terms;
  const auto right = Dim::Expression::termsOf(b);
  for (const auto& [productA, scaleA] : Dim::Expression::termsOf(a)) {
    for (const auto& [productB, scaleB] : right) {
      Dim::Expression::Product product;
      std::ranges::merge(productA, productB, std::back_inserter(product));
      std::int64_t scale = 0;
      std::int64_t& sum = terms[product];
      if (__builtin_mul_overflow(scaleA, scaleB, &scale) || __builtin_add_overflow(sum, scale, &sum)) return {};
    }
  }
  return Dim::Expression::dimOf(std::move(terms));
}

Dim operator/(const Dim& a, const Dim& b) {
  if (!a.isKnown() || !b.isKnown() || b == 0) return {};
  if (b == 1) return a;
  if (b.m_number) {
    if (*b.m_number < 0) return (a * -1) / (b * -1);
    if (a.m_number) return (*a.m_number / *b.m_number) - (*a.m_number % *b.m_number < 0 ? 1 : 0);
    return Dim::Expression::dividedByNumber(a, *b.m_number);
  }
  // Cancelling the symbols first lets batch*n / (2*batch) become n/2.
  const auto& divisor = b.m_expression->terms;
  const std::int64_t scale = divisor.size() == 1 ? divisor.begin()->second : 1;
  const Dim exact = Dim::Expression::dividedExactly(a, b / scale);
  return exact.isKnown() ? exact / scale : Dim::Expression::operation(Dim::Expression::Kind::Quotient, a, b);
}

bool operator==(const Dim& a, const Dim& b) {
  if (!a.m_expression || !b.m_expression) return a.m_number && a.m_number == b.m_number;
  return a.m_expression == b.m_expression || a.m_expression->terms == b.m_expression->terms;
}

std::string toString(const Shape& shape) {
  return "[" + joined(shape, ", ", [](const Dim& dim) { return dim.toString(); }) + "]";
}

}  // namespace fusescope
