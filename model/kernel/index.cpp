#include "model/kernel/index.h"

#include <algorithm>
#include <numeric>

#include "model/kernel/expr.h"
#include "model/kernel/traversal.h"
#include "model/text.h"

namespace fusescope::kernel {
namespace {

using Term = Index::Term;
using Kind = Term::Kind;

/// Orders terms by what they multiply, whatever their scales.
std::strong_ordering compareAtoms(const Term& a, const Term& b) {
  if (const auto order = std::tie(a.kind, a.variable, a.size) <=> std::tie(b.kind, b.variable, b.size); order != 0) {
    return order;
  }
  if (a.operand) return *a.operand <=> *b.operand;
  if (a.data) return std::compare_three_way()(a.data->identity(), b.data->identity());
  return std::strong_ordering::equal;
}

bool termUses(const Term& term, int variable) {
  if (term.operand) return term.operand->uses(variable);
  if (term.data) return uses(*term.data, variable);
  return term.variable == variable;
}

Interval atomRange(const Term& term, const std::function<Interval(Variable)>& rangeOf) {
  if (term.kind == Kind::Variable && rangeOf) return rangeOf({term.variable, term.size});
  if (!term.operand) return {0, term.size - 1};
  const Interval dividend = term.operand->range(rangeOf);
  const Interval quotient{floorDiv(dividend.first, term.size), floorDiv(dividend.last, term.size)};
  if (term.kind == Kind::Quotient) return quotient;
  if (quotient.size() > 1) return {0, term.size - 1};
  return {dividend.first - (quotient.first * term.size), dividend.last - (quotient.first * term.size)};
}

/// The only term of an index that is nothing but that term.
const Term* soleTerm(const Index& index) {
  return index.constant() == 0 && index.terms().size() == 1 && index.terms()[0].scale == 1 ? index.terms().data()
                                                                                           : nullptr;
}

}  // namespace

Index::Index(Variable variable) {
  if (variable.extent != 1) m_terms.push_back({.variable = variable.id, .size = variable.extent});
}

Index Index::fromData(const Expr& value, std::int64_t extent) {
  return Index(Term{.kind = Kind::Data, .size = extent, .data = std::make_shared<const Expr>(value)});
}

bool Index::isAffine() const {
  return std::ranges::all_of(m_terms, [](const Term& term) { return term.kind == Kind::Variable; });
}

bool Index::readsData() const {
  return std::ranges::any_of(m_terms,
                             [](const Term& term) { return term.data || (term.operand && term.operand->readsData()); });
}

bool Index::uses(int variable) const {
  return std::ranges::any_of(m_terms, [&](const Term& term) { return termUses(term, variable); });
}

std::optional<std::int64_t> Index::strideOf(int variable) const {
  std::int64_t stride = 0;
  for (const Term& term : m_terms) {
    if (!termUses(term, variable)) continue;
    if (term.kind != Kind::Variable) return std::nullopt;
    stride += term.scale;
  }
  return stride;
}

Interval Index::range(const std::function<Interval(Variable)>& rangeOf) const {
  Interval sum{m_constant, m_constant};
  for (const Term& term : m_terms) {
    const Interval atom = atomRange(term, rangeOf);
    sum.first += term.scale * (term.scale > 0 ? atom.first : atom.last);
    sum.last += term.scale * (term.scale > 0 ? atom.last : atom.first);
  }
  return sum;
}

Index Index::rebuilt(const std::function<Index(Variable)>& onVariable,
                     const std::function<Expr(const Expr&)>& onData) const {
  const auto atom = [&](const Term& term) {
    if (term.kind == Kind::Variable) return onVariable({term.variable, term.size});
    if (term.kind == Kind::Data) return fromData(onData(*term.data), term.size);
    const Index operand = term.operand->rebuilt(onVariable, onData);
    return term.kind == Kind::Quotient ? operand / term.size : operand % term.size;
  };
  Index sum = m_constant;
  for (const Term& term : m_terms) sum = sum + atom(term) * term.scale;
  return sum;
}

std::string Index::toString() const {
  const auto atom = [](const Term& term) {
    if (term.data) return kernel::toString(*term.data);
    if (term.operand) {
      return formatted("(({}) {} {})", term.operand->toString(), term.kind == Kind::Quotient ? '/' : '%', term.size);
    }
    return term.variable < firstReductionId ? formatted("i{}", term.variable)
                                            : formatted("r{}", term.variable - firstReductionId);
  };
  std::string text;
  const auto sign = [&](std::int64_t value) {
    if (value < 0) return text.empty() ? "-" : " - ";
    return text.empty() ? "" : " + ";
  };
  for (const Term& term : m_terms) {
    text += sign(term.scale) + (std::abs(term.scale) == 1 ? "" : formatted("{}*", std::abs(term.scale))) + atom(term);
  }
  if (m_constant != 0 || text.empty()) text += sign(m_constant) + std::to_string(std::abs(m_constant));
  return text;
}

void Index::add(const Term& term) {
  const auto place =
      std::ranges::lower_bound(m_terms, term, [](const Term& a, const Term& b) { return compareAtoms(a, b) < 0; });
  if (place == m_terms.end() || compareAtoms(*place, term) != 0) {
    m_terms.insert(place, term);
    return;
  }
  place->scale += term.scale;
  if (place->scale == 0) m_terms.erase(place);
}

// k*(x % d) + k*d*(x / d) is k*x, and k*(x % d) + k*d*((x / d) % e) is k*(x % (d*e)).
void Index::rejoinDivisions() {
  for (const Term& low : m_terms) {
    if (low.kind != Kind::Remainder) continue;
    const auto replace = [&](const Index& high, const Index& joined) {
      Index rest = *this;
      Term withoutLow = low;
      withoutLow.scale = -low.scale;
      rest.add(withoutLow);
      for (const Term& term : (high * (-low.scale * low.size)).m_terms) rest.add(term);
      rest.m_constant -= high.m_constant * low.scale * low.size;
      return rest + joined * low.scale;
    };
    const auto holds = [&](const Index& high) {
      return !high.isConstant() && std::ranges::all_of(high.m_terms, [&](const Term& wanted) {
        return std::ranges::any_of(m_terms, [&](const Term& term) {
          return compareAtoms(term, wanted) == 0 && term.scale == wanted.scale * low.scale * low.size;
        });
      });
    };
    const Index quotient = *low.operand / low.size;
    if (holds(quotient)) {
      *this = replace(quotient, *low.operand);
      return;
    }
    for (const Term& other : m_terms) {
      if (other.kind != Kind::Remainder || &other == &low || other.scale != low.scale * low.size) continue;
      if (const Index high = quotient % other.size; holds(high)) {
        *this = replace(high, *low.operand % (low.size * other.size));
        return;
      }
    }
  }
}

Index operator+(const Index& a, const Index& b) {
  Index sum = a;
  sum.m_constant += b.m_constant;
  for (const Term& term : b.m_terms) sum.add(term);
  sum.rejoinDivisions();
  return sum;
}

Index operator*(const Index& a, std::int64_t factor) {
  if (factor == 0) return 0;
  Index product = a;
  product.m_constant *= factor;
  for (Term& term : product.m_terms) term.scale *= factor;
  return product;
}

namespace {

/// An index as unit*high + low, where `high` has the terms that are multiples of the unit.
struct Split {
  Index high;
  Index low;
};

Split split(const Index& index, std::int64_t unit) {
  const std::int64_t whole = floorDiv(index.constant(), unit);
  Split parts{whole, index.constant() - (whole * unit)};
  for (Term term : index.terms()) {
    const bool multiple = term.scale % unit == 0;
    if (multiple) term.scale /= unit;
    Index& part = multiple ? parts.high : parts.low;
    part = part + Index(term);
  }
  return parts;
}

/// The largest factor of `divisor`, 1 apart, below which the index has only digits that cannot carry:
/// 32 for 32*head + lane, with lane in [0, 32). Returns 0 if there is none.
std::int64_t carryFreeUnit(const Index& index, std::int64_t divisor) {
  std::int64_t best = 0;
  for (const Term& term : index.terms()) {
    const std::int64_t unit = std::gcd(term.scale, divisor);
    if (unit <= std::max<std::int64_t>(best, 1)) continue;
    if (const Interval low = split(index, unit).low.range(); low.first >= 0 && low.last < unit) best = unit;
  }
  return best;
}

}  // namespace

Index operator/(const Index& a, std::int64_t divisor) {
  if (divisor == 1) return a;
  const auto [high, low] = split(a, divisor);
  const Interval range = low.range();
  if (const std::int64_t first = floorDiv(range.first, divisor); first == floorDiv(range.last, divisor)) {
    return high + first;
  }
  if (const std::int64_t unit = carryFreeUnit(low, divisor)) return high + split(low, unit).high / (divisor / unit);
  if (const Term* inner = soleTerm(low); inner && inner->operand) {
    if (inner->kind == Kind::Quotient) return high + *inner->operand / (inner->size * divisor);
    if (inner->size % divisor == 0) return high + (*inner->operand / divisor) % (inner->size / divisor);
  }
  return high + Index(Term{.kind = Kind::Quotient, .size = divisor, .operand = std::make_shared<const Index>(low)});
}

Index operator%(const Index& a, std::int64_t divisor) {
  const Index low = split(a, divisor).low;
  const Interval range = low.range();
  if (const std::int64_t first = floorDiv(range.first, divisor); first == floorDiv(range.last, divisor)) {
    return low - (first * divisor);
  }
  if (const std::int64_t unit = carryFreeUnit(low, divisor)) {
    const Split parts = split(low, unit);
    return (parts.high % (divisor / unit)) * unit + parts.low;
  }
  if (const Term* inner = soleTerm(low); inner && inner->kind == Kind::Remainder && inner->size % divisor == 0) {
    return *inner->operand % divisor;
  }
  return Index(Term{.kind = Kind::Remainder, .size = divisor, .operand = std::make_shared<const Index>(low)});
}

std::strong_ordering operator<=>(const Index& a, const Index& b) {
  if (const auto order = a.m_constant <=> b.m_constant; order != 0) return order;
  return std::lexicographical_compare_three_way(a.m_terms.begin(), a.m_terms.end(), b.m_terms.begin(), b.m_terms.end(),
                                                [](const Term& x, const Term& y) {
                                                  const auto order = compareAtoms(x, y);
                                                  return order != 0 ? order : x.scale <=> y.scale;
                                                });
}

Point axesOf(const Extents& extents) {
  Point point;
  for (const std::int64_t extent : extents) point.emplace_back(Variable{static_cast<int>(point.size()), extent});
  return point;
}

Index offsetOf(std::span<const Index> point, std::span<const std::int64_t> strides) {
  Index offset;
  for (std::size_t axis = 0; axis < point.size(); ++axis) offset = offset + point[axis] * strides[axis];
  return offset;
}

Index flatten(const Point& point, const Extents& extents) { return offsetOf(point, rowMajorStrides(extents)); }

Point unflatten(const Index& position, const Extents& extents) {
  Point point(extents.size());
  if (elementCount(extents) == 0) return point;
  const Extents strides = rowMajorStrides(extents);
  for (std::size_t axis = 0; axis < extents.size(); ++axis) point[axis] = (position / strides[axis]) % extents[axis];
  return point;
}

}  // namespace fusescope::kernel
