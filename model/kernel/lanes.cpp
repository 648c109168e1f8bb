#include "model/kernel/lanes.h"

#include <algorithm>
#include <cmath>

#include "model/error.h"
#include "model/numeric.h"

namespace fusescope::kernel {
namespace {

Error undefinedFor(Op op, ElementType type) {
  return internalError("{} is not defined for {}", nameOf(op), nameOf(type));
}

void unaryReals(Op op, const Lanes& a, Lanes& result) {
  const auto each = [&](auto function) { std::ranges::transform(a.reals, result.reals.begin(), function); };
  switch (op) {
    case Op::Neg: each(std::negate()); break;
    case Op::Abs: each([](double x) { return std::abs(x); }); break;
    case Op::Sqrt: each([](double x) { return std::sqrt(x); }); break;
    case Op::Exp: each([](double x) { return std::exp(x); }); break;
    case Op::Log: each([](double x) { return std::log(x); }); break;
    case Op::Tanh: each([](double x) { return std::tanh(x); }); break;
    case Op::Erf: each([](double x) { return std::erf(x); }); break;
    case Op::Asin: each([](double x) { return std::asin(x); }); break;
    case Op::Acos: each([](double x) { return std::acos(x); }); break;
    case Op::Atan: each([](double x) { return std::atan(x); }); break;
    case Op::Sin: each([](double x) { return std::sin(x); }); break;
    case Op::Cos: each([](double x) { return std::cos(x); }); break;
    case Op::Floor: each([](double x) { return std::floor(x); }); break;
    case Op::Ceil: each([](double x) { return std::ceil(x); }); break;
    case Op::Round: each([](double x) { return std::nearbyint(x); }); break;
    default: throw undefinedFor(op, a.type);
  }
}

/// Integer arithmetic is done unsigned, where overflow wraps.
void unaryIntegers(Op op, const Lanes& a, Lanes& result) {
  const auto each = [&](auto function) { std::ranges::transform(a.integers, result.integers.begin(), function); };
  const bool isSigned = isSignedInteger(a.type);
  switch (op) {
    case Op::Neg: each([](std::uint64_t x) { return 0 - x; }); break;
    case Op::Abs:
      each([&](std::uint64_t x) { return isSigned && static_cast<std::int64_t>(x) < 0 ? 0 - x : x; });
      break;
    case Op::Not: each([&](std::uint64_t x) { return a.type == ElementType::Bool ? x ^ 1U : ~x; }); break;
    default: throw undefinedFor(op, a.type);
  }
}

void binaryReals(Op op, const Lanes& a, const Lanes& b, Lanes& result) {
  const auto each = [&](auto function) { std::ranges::transform(a.reals, b.reals, result.reals.begin(), function); };
  const auto compare = [&](auto function) {
    std::ranges::transform(a.reals, b.reals, result.integers.begin(), function);
  };
  switch (op) {
    case Op::Add: each(std::plus()); break;
    case Op::Sub: each(std::minus()); break;
    case Op::Mul: each(std::multiplies()); break;
    case Op::Div: each(std::divides()); break;
    case Op::Rem: each([](double x, double y) { return std::fmod(x, y); }); break;
    case Op::Pow: each([](double x, double y) { return std::pow(x, y); }); break;
    case Op::Min: each([](double x, double y) { return x < y || std::isnan(x) ? x : y; }); break;
    case Op::Max: each([](double x, double y) { return x > y || std::isnan(x) ? x : y; }); break;
    case Op::Equal: compare(std::equal_to()); break;
    case Op::Less: compare(std::less()); break;
    case Op::LessEqual: compare(std::less_equal()); break;
    default: throw undefinedFor(op, a.type);
  }
}

/// The least int64 over -1 wraps, as its negation does.
template <class T>
T integerQuotient(T x, T y) {
  if (y == 0) return 0;
  return std::is_signed_v<T> && y == static_cast<T>(-1) ? static_cast<T>(0 - static_cast<std::uint64_t>(x)) : x / y;
}

template <class T>
T integerRemainder(T x, T y) {
  return y == 0 || (std::is_signed_v<T> && y == static_cast<T>(-1)) ? 0 : x % y;
}

/// T is the signed or the unsigned 64-bit type.
template <class T>
void binaryIntegers(Op op, const Lanes& a, const Lanes& b, Lanes& result) {
  const auto each = [&](auto function) {
    std::ranges::transform(a.integers, b.integers, result.integers.begin(), function);
  };
  using Bits = std::uint64_t;
  switch (op) {
    case Op::Add: each([](Bits x, Bits y) { return x + y; }); break;
    case Op::Sub: each([](Bits x, Bits y) { return x - y; }); break;
    case Op::Mul: each([](Bits x, Bits y) { return x * y; }); break;
    case Op::And: each([](Bits x, Bits y) { return x & y; }); break;
    case Op::Or: each([](Bits x, Bits y) { return x | y; }); break;
    case Op::Xor: each([](Bits x, Bits y) { return x ^ y; }); break;
    case Op::ShiftLeft: each([](Bits x, Bits y) { return y < 64 ? x << y : 0; }); break;
    case Op::ShiftRight: each([](Bits x, Bits y) { return y < 64 ? x >> y : 0; }); break;
    case Op::Div: each(integerQuotient<T>); break;
    case Op::Rem: each(integerRemainder<T>); break;
    case Op::Min: each([](T x, T y) { return std::min(x, y); }); break;
    case Op::Max: each([](T x, T y) { return std::max(x, y); }); break;
    case Op::Equal: each([](T x, T y) { return x == y; }); break;
    case Op::Less: each([](T x, T y) { return x < y; }); break;
    case Op::LessEqual: each([](T x, T y) { return x <= y; }); break;
    default: throw undefinedFor(op, a.type);
  }
}

}  // namespace

void Lanes::narrow() {
  if (type == ElementType::Float32) {
    for (double& value : reals) value = static_cast<float>(value);
  } else if (byteSize(type) < 8) {
    for (double& value : reals) value = roundedTo(type, value);
    for (std::int64_t& value : integers) value = wrappedTo(type, value);
  }
}

void castLanes(const Lanes& a, Lanes& result) {
  if (isFloat(a.type) == isFloat(result.type)) {
    result.reals = a.reals;
    result.integers = a.integers;
  } else if (isFloat(result.type)) {
    std::ranges::transform(a.integers, result.reals.begin(), [&](std::int64_t x) {
      return a.type == ElementType::UInt64 ? static_cast<double>(static_cast<std::uint64_t>(x))
                                           : static_cast<double>(x);
    });
  } else {
    std::ranges::transform(a.reals, result.integers.begin(), [&](double x) {
      if (result.type == ElementType::Bool) return static_cast<std::int64_t>(x != 0);
      return truncated(result.type == ElementType::UInt64 && x >= 0x1p63 ? x - 0x1p64 : x);
    });
  }
}

void bitcastLanes(const Lanes& a, Lanes& result) {
  std::vector<std::uint64_t> memory(std::max(a.reals.size(), a.integers.size()));
  auto* bits = reinterpret_cast<std::byte*>(memory.data());
  for (std::int64_t i = 0; i < std::ssize(a.reals); ++i) setReal(a.type, bits, i, a.reals[i]);
  for (std::int64_t i = 0; i < std::ssize(a.integers); ++i) setInteger(a.type, bits, i, a.integers[i]);
  for (std::int64_t i = 0; i < std::ssize(result.reals); ++i) result.reals[i] = realAt(result.type, bits, i);
  for (std::int64_t i = 0; i < std::ssize(result.integers); ++i) result.integers[i] = integerAt(result.type, bits, i);
}

void unaryLanes(Op op, const Lanes& a, Lanes& result) { (isFloat(a.type) ? unaryReals : unaryIntegers)(op, a, result); }

void binaryLanes(Op op, const Lanes& a, const Lanes& b, Lanes& result) {
  if (isFloat(a.type)) {
    binaryReals(op, a, b, result);
  } else {
    (isSignedInteger(a.type) ? binaryIntegers<std::int64_t> : binaryIntegers<std::uint64_t>)(op, a, b, result);
  }
}

void selectLanes(const std::vector<std::int64_t>& condition, const Lanes& a, const Lanes& b, Lanes& result) {
  for (std::size_t i = 0; i < result.reals.size(); ++i) result.reals[i] = (condition[i] != 0 ? a : b).reals[i];
  for (std::size_t i = 0; i < result.integers.size(); ++i) result.integers[i] = (condition[i] != 0 ? a : b).integers[i];
}

}  // namespace fusescope::kernel
