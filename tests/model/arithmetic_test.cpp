#include <QTest>
#include <cmath>
#include <random>

#include "model/dim.h"
#include "model/kernel/index.h"
#include "model/numeric.h"
#include "model/text.h"
#include "tests/support/registry.h"

namespace fusescope::test {
namespace {

using kernel::floorDiv;
using kernel::Index;
using kernel::Variable;

/// A formula that has been simplified, beside its plain value at each of a list of settings.
template <class T>
struct Tracked {
  T formula;
  Extents values;
};

template <class T>
Tracked<T> combined(T formula, const Tracked<T>& a, const Tracked<T>& b,
                    const std::function<std::int64_t(std::int64_t, std::int64_t)>& plain) {
  Extents values(a.values.size());
  std::ranges::transform(a.values, b.values, values.begin(), plain);
  return {std::move(formula), values};
}

std::int64_t randomBetween(std::mt19937_64& engine, std::int64_t least, std::int64_t most) {
  return least + static_cast<std::int64_t>(engine() % (most - least + 1));
}

/// Coordinate `axis` of each point of a grid, in row-major order.
Extents coordinates(const Extents& grid, std::size_t axis, std::int64_t first = 0) {
  Extents values(elementCount(grid));
  for (std::int64_t i = 0; i < std::ssize(values); ++i)
    values[i] = first + ((i / rowMajorStrides(grid)[axis]) % grid[axis]);
  return values;
}

Tracked<Index> randomIndexStep(std::mt19937_64& engine, const Tracked<Index>& a, const Tracked<Index>& b) {
  const std::int64_t n = Extents{2, 2, 3, 4, 4, 5, 6, 8, 12}[engine() % 9];
  const std::int64_t k = randomBetween(engine, -6, 12);
  using I = std::int64_t;
  switch (engine() % 6) {
    case 0: return combined(a.formula + k, a, a, [=](I x, I) { return x + k; });
    case 1: return combined((a.formula * k) + b.formula, a, b, [=](I x, I y) { return (x * k) + y; });
    case 2: return combined(a.formula / n, a, a, [=](I x, I) { return floorDiv(x, n); });
    case 3: return combined(a.formula % n, a, a, [=](I x, I) { return x - (floorDiv(x, n) * n); });
    case 4: return combined((a.formula * n) + b.formula, a, b, [=](I x, I y) { return (x * n) + y; });
    default:
      return combined((((a.formula / n) % 3) * n) + (a.formula % n), a, a,
                      [=](I x, I) { return x - (floorDiv(x, 3 * n) * 3 * n); });
  }
}

Tracked<Dim> randomDimStep(std::mt19937_64& engine, const Tracked<Dim>& a, const Tracked<Dim>& b) {
  const std::int64_t n = randomBetween(engine, 1, 6);
  using I = std::int64_t;
  switch (engine() % 9) {
    case 0: return combined(a.formula + b.formula, a, b, std::plus());
    case 1: return combined(a.formula - b.formula, a, b, std::minus());
    case 2: return combined(a.formula * b.formula, a, b, std::multiplies());
    case 3: return combined((a.formula * n) - 3, a, a, [=](I x, I) { return (x * n) - 3; });
    case 4: return combined(Dim::min(a.formula, b.formula), a, b, std::ranges::min);
    case 5: return combined(Dim::max(a.formula, b.formula), a, b, std::ranges::max);
    case 6: return combined(Dim::capped(a.formula, n), a, a, [=](I x, I) { return std::min(x, n); });
    case 7: return std::ranges::min(b.values) > 0 ? combined(a.formula / b.formula, a, b, floorDiv) : a;
    default: return combined((a.formula + 1) / n, a, a, [=](I x, I) { return floorDiv(x + 1, n); });
  }
}

}  // namespace

/// Indices, sizes and numbers.
class ArithmeticTest : public QObject {
  Q_OBJECT

 private slots:
  void indicesAgreeWithBruteForce() {
    for (std::uint64_t seed = 0; seed < 400; ++seed) {
      std::mt19937_64 engine(seed);
      const Extents grid{randomBetween(engine, 1, 4), randomBetween(engine, 2, 6), randomBetween(engine, 2, 8)};
      std::vector<Tracked<Index>> pool;
      for (const int axis : {0, 1, 2}) pool.push_back({Variable{axis, grid[axis]}, coordinates(grid, axis)});
      for (int step = 0; step < 9; ++step) {
        const auto& a = engine() % 3 == 0 ? pool[engine() % pool.size()] : pool.back();
        pool.push_back(randomIndexStep(engine, a, pool[engine() % pool.size()]));
        const auto& [index, values] = pool.back();
        Extents got;
        for (std::size_t i = 0; i < values.size(); ++i) {
          got.push_back(index.rebuilt([&](Variable v) { return pool[v.id].values[i]; }, {}).constant());
        }
        const auto [least, most] = std::ranges::minmax(values);
        QVERIFY2(got == values && index.range().first <= least && index.range().last >= most,
                 formatted("seed {}: {}", seed, index.toString()).c_str());
      }
    }
  }

  void reshapesThatUndoEachOtherLeaveNothing() {
    const Extents from{2, 12, 5};
    for (const Extents& through : std::vector<Extents>{{120}, {2, 3, 4, 5}, {24, 5}, {6, 20}, {4, 30}}) {
      const Index position = kernel::flatten(kernel::axesOf(from), from);
      QCOMPARE(kernel::flatten(kernel::unflatten(position, through), through).toString(), position.toString());
    }
  }

  void sizesAgreeWithBruteForce() {
    const Extents grid{5, 7};
    for (std::uint64_t seed = 0; seed < 150; ++seed) {
      std::mt19937_64 engine(seed);
      std::vector<Tracked<Dim>> pool{{Dim::symbol("a"), coordinates(grid, 0, 1)},
                                     {Dim::symbol("b"), coordinates(grid, 1, 1)}};
      for (int step = 0; step < 6; ++step) {
        const auto next = randomDimStep(engine, pool.back(), pool[engine() % pool.size()]);
        if (!next.formula.isKnown()) break;
        const auto& [size, values] = pool.emplace_back(next);
        const std::string context = formatted("seed {}: {}", seed, size.toString());
        for (std::size_t i = 0; i < values.size(); ++i) {
          QVERIFY2(size.bound({{"a", pool[0].values[i]}, {"b", pool[1].values[i]}}) == values[i], context.c_str());
          QVERIFY2(size.least().value_or(values[i]) <= values[i], context.c_str());
        }
      }
    }
  }

  void sizesAreCanonical() {
    const Dim batch = Dim::symbol("batch");
    const Dim n = Dim::symbol("n");
    QCOMPARE((batch * n * 384 / (n * batch)).toString(), "384");
    QCOMPARE((batch * (n + 1) * 6 / (n + 1)).toString(), "6*batch");
    QCOMPARE((batch * n / (batch * 2)).toString(), "n/2");
    QCOMPARE((1 + (n * 2)).toString(), "2*n + 1");
    QCOMPARE(((((((n - 1) / 2) + 1) - 1) / 2) + 1).toString(), "(n + 3)/4");
    QCOMPARE(Dim::max(n, Dim::min(n, 8)).toString(), "n");
    QCOMPARE(Dim::capped(n, 512).toString(), "n");
    QVERIFY(Dim::capped(n, 512) != n);
    QVERIFY(Dim() != Dim());
    QVERIFY(!(n * INT64_MAX * 2).isKnown());
    QVERIFY(!(n / 0).isKnown());
  }

  void roundsToNarrowFloats() {
    QCOMPARE(roundedTo(ElementType::Float16, 2049), 2048.0);  // halves go to even
    QCOMPARE(roundedTo(ElementType::Float16, 2051), 2052.0);
    QVERIFY(std::isinf(roundedTo(ElementType::Float16, 65520)));
    QCOMPARE(roundedTo(ElementType::Float16, 0x1p-24), 0x1p-24);
    QCOMPARE(roundedTo(ElementType::BFloat16, 257), 256.0);
    QCOMPARE(roundedTo(ElementType::BFloat16, 259), 260.0);
    QVERIFY(std::isnan(roundedTo(ElementType::BFloat16, NAN)));
  }
};

FUSESCOPE_TEST(ArithmeticTest)

}  // namespace fusescope::test

#include "arithmetic_test.moc"
