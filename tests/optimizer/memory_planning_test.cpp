#include <QTest>
#include <algorithm>
#include <random>
#include <ranges>

#include "model/lowering.h"
#include "optimizer/memory/eviction.h"
#include "optimizer/memory/offsets.h"
#include "optimizer/memory/options.h"
#include "optimizer/memory/ordering.h"
#include "optimizer/rewrite/rewrite.h"
#include "tests/optimizer/rewriting.h"
#include "tests/support/models.h"
#include "tests/support/registry.h"
#include "tests/support/tensors.h"

namespace fusescope::test {
namespace {

using memory::Lease;

bool leasesCollide(std::vector<Lease> leases) {
  std::ranges::sort(leases, {}, &Lease::offset);
  for (auto a = leases.begin(); a != leases.end(); ++a) {
    for (auto b = a + 1; b != leases.end() && b->offset < a->offset + a->bytes; ++b) {
      if (b->bytes > 0 && a->first <= b->last && b->first <= a->last) return true;
    }
  }
  return false;
}

/// Each task writes one item, and reads up to two earlier ones.
memory::Flow randomTasks(std::mt19937& random, int tasks) {
  memory::Flow flow;
  for (int task = 0; task < tasks; ++task) {
    flow.items.push_back({.bytes = static_cast<std::int64_t>(1 + (random() % 100)), .origin = task});
    flow.tasks.push_back({.source = task, .writes = {task}});
    for (int read = 0; read < 2 && task > 0; ++read) {
      if (random() % 3 != 0) flow.tasks.back().reads.push_back(static_cast<int>(random() % task));
    }
  }
  flow.items.back().isOutput = true;
  return flow;
}

/// An item that is swapped in counts as written once the one that it comes from has had its last use.
bool readsOnlyWhatIsWritten(const memory::Flow& flow) {
  const std::vector<std::vector<int>> touches = flow.touches();
  return std::ranges::all_of(std::views::zip(flow.items, touches, std::views::iota(0)), [&](const auto& entry) {
    const auto& [item, places, id] = entry;
    if (item.swapOf == none) return places.empty() || std::ranges::contains(flow.tasks[places[0]].writes, id);
    return !places.empty() && !touches[item.swapOf].empty() && touches[item.swapOf].back() < places[0];
  });
}

std::int64_t lowestPeakOfAllOrders(memory::Flow flow) {
  std::int64_t lowest = INT64_MAX;
  for (bool hasMore = true; hasMore;
       hasMore = std::ranges::next_permutation(flow.tasks, {}, &memory::Flow::Task::source).found) {
    if (readsOnlyWhatIsWritten(flow)) lowest = std::min(lowest, flow.peak());
  }
  return lowest;
}

}  // namespace

class MemoryPlanningTest : public QObject {
  Q_OBJECT

 private slots:
  void leasesLieApartAndNearTheirBound_data() {
    QTest::addColumn<int>("count");
    QTest::addColumn<int>("longest");  // 0 for nested ones, as in a training step
    QTest::addColumn<double>("slack");
    QTest::newRow("a network's") << 300 << 4 << 1.03;
    QTest::newRow("tangled") << 300 << 40 << 1.15;
    QTest::newRow("too many meetings to search") << 6000 << 3000 << 1.15;
    QTest::newRow("nested") << 6000 << 0 << 1.0;
  }
  void leasesLieApartAndNearTheirBound() {
    QFETCH(const int, count);
    QFETCH(const int, longest);
    QFETCH(const double, slack);
    std::mt19937 random(count);
    std::vector<Lease> leases;
    for (int step = 0; step < count; ++step) {
      const int last = longest == 0 ? (2 * count) - step : step + 1 + static_cast<int>(random() % longest);
      leases.push_back({static_cast<std::int64_t>(random() % 50) * 64, step, last});
    }
    const std::int64_t size = memory::placeLeases(leases);
    QVERIFY(!leasesCollide(leases));
    QCOMPARE(
        std::ranges::max(leases | std::views::transform([](const Lease& lease) { return lease.offset + lease.bytes; })),
        size);
    QCOMPARE_LE(static_cast<double>(size), slack * static_cast<double>(memory::lowerBoundOf(leases)));
  }

  void aShortOrderIsTheBestOfAll() {
    int improved = 0;
    for (int seed = 0; seed < 40; ++seed) {
      std::mt19937 random(seed);
      const memory::Flow flow = randomTasks(random, 6);
      const memory::Flow ordered = memory::withLowestPeak(flow);
      QVERIFY(readsOnlyWhatIsWritten(ordered));
      QCOMPARE(ordered.peak(), lowestPeakOfAllOrders(flow));
      improved += ordered.peak() < flow.peak() ? 1 : 0;
    }
    QCOMPARE_GE(improved, 10);
  }

  void aLongOrderGetsBetter() {
    std::mt19937 random(1);
    const memory::Flow flow = randomTasks(random, 150);
    const memory::Flow ordered = memory::withLowestPeak(flow);
    QCOMPARE(ordered.tasks.size(), flow.tasks.size());
    QVERIFY(readsOnlyWhatIsWritten(ordered));
    QCOMPARE_LT(ordered.peak(), flow.peak() * 4 / 5);
  }

  void evictingLeavesEachTaskItsOperands() {
    int lowered = 0;
    for (int seed = 0; seed < 150; ++seed) {
      std::mt19937 random(seed);
      memory::Flow flow = randomTasks(random, 40);
      for (auto&& [item, task] : std::views::zip(flow.items, flow.tasks)) {
        item.bytes *= 1024;
        task.time = static_cast<double>(random() % 50'000);
        task.canRepeat = random() % 8 != 0;
      }
      const memory::Flow before = flow;
      memory::evictItem(flow, static_cast<int>(random() % 40), random() % 2 == 0);
      const std::int64_t peak = flow.peak();
      memory::evictToFit(flow, {.recomputes = seed % 4 != 0, .swaps = seed % 4 != 1, .swapByteCost = 1});
      QVERIFY2(readsOnlyWhatIsWritten(flow), qPrintable(QString::number(seed)));
      for (const memory::Flow::Task& task : flow.tasks) {
        QVERIFY(std::ranges::equal(task.reads, before.tasks[task.source].reads, {},
                                   [&](int item) { return flow.items[item].origin; }));
      }
      QCOMPARE(std::set(std::from_range, flow.tasks | std::views::transform(&memory::Flow::Task::source)).size(),
               before.tasks.size());
      QCOMPARE_LE(flow.peak(), peak);
      lowered += flow.peak() < before.peak() * 3 / 4 ? 1 : 0;
    }
    QCOMPARE_GE(lowered, 75);
  }

  void anExportCarriesTheOrderAndTheSplitSums_data() {
    QTest::addColumn<QString>("sum");
    QTest::newRow("a wide Sum") << "y = Sum(a, b, c, d)";
    QTest::newRow("a tree of Adds") << "p = Add(a, c)  q = Add(d, b)  y = Add(p, q)";
  }
  void anExportCarriesTheOrderAndTheSplitSums() {
    QFETCH(const QString, sum);
    const Model model =
        modelOf("g (float[n,64] x) => (float[n,64] y) { a = Sin(x)  b = Cos(x)  c = Exp(x)  d = Abs(x) " +
                sum.toStdString() + " }");
    QCOMPARE(operatorsOf(rewriteForExport(model, {}).model), operatorsOf(model));
    const Model exported = rewriteForExport(model, {.memory = {.budget = 1 << 10}}).model;
    QCOMPARE(operatorsOf(exported), "Sin Cos Add Exp Add Abs Add");
    QCOMPARE_LT(memory::flowOf(*exported.graph).peak(), memory::flowOf(*model.graph).peak());
    const std::vector<Tensor> inputs = seededInputs(model);
    QCOMPARE_LT(relativeError(evaluateModel(exported, inputs), evaluateModel(model, inputs)), 1e-6);
  }

  void amountsOfMemoryAreRead_data() {
    QTest::addColumn<QString>("text");
    QTest::addColumn<qint64>("bytes");  // -1 if it is refused
    const std::vector<std::pair<const char*, qint64>> rows{{"8MiB", 8 << 20},  {" 1.5 mib ", 3 << 19},
                                                           {"4096", 4096},     {"2GB", 2'000'000'000},
                                                           {"64k", 64 << 10},  {"0.2", -1},
                                                           {"-1", -1},         {"MiB", -1},
                                                           {"8 parsecs", -1},  {"1.2.3", -1},
                                                           {"99999999GiB", -1}};
    for (const auto& [text, bytes] : rows) QTest::newRow(text) << text << bytes;
  }
  void amountsOfMemoryAreRead() {
    QFETCH(const QString, text);
    QFETCH(const qint64, bytes);
    if (bytes < 0) {
      QVERIFY_THROWS_EXCEPTION(Error, bytesFrom(text.toStdString()));
      return;
    }
    QCOMPARE(bytesFrom(text.toStdString()), bytes);
    QCOMPARE(bytesFrom(spelledBytes(bytes)), bytes);
  }

  void aWeightThatIsReadInPassingIsNotKept() {
    int computed = 0;
    const Tensor source = seededTensor(ElementType::Float32, {1 << 18}, 1);
    const Tensor lazy = Tensor::lazy(source.type(), source.extents(), [&] {
      ++computed;
      return Tensor(source);
    });
    {
      const PassingReads once;
      QCOMPARE(lazy.bytes().data(), lazy.bytes().data());
    }
    QCOMPARE(computed, 1);
    QCOMPARE(relativeError(lazy, source), 0);
    QCOMPARE(relativeError(lazy, source), 0);
    QCOMPARE(computed, 2);
  }
};

FUSESCOPE_TEST(MemoryPlanningTest)

}  // namespace fusescope::test

#include "memory_planning_test.moc"
