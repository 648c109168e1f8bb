#include "renderers/charts/memory_chart.h"

#include <QTest>

#include "renderers/charts/tradeoff_chart.h"
#include "tests/renderers/counting_surface.h"
#include "tests/support/memory_samples.h"
#include "tests/support/registry.h"

namespace fusescope {

class MemoryChartTest : public QObject {
  Q_OBJECT

  /// The second block is written over the first, and the third is too thin to see.
  static MemoryMap threeBlocks() {
    return {.steps = {{0, 4096}, {0, 4097}, {0, 4096}},
            .blocks =
                {{.name = "<script>&", .bytes = 4096, .firstStep = 0, .lastStep = 1},
                 {.name = "over", .bytes = 4096, .firstStep = 1, .lastStep = 2, .isInPlace = true},
                 {.kind = MemoryMap::Block::Kind::Scratch, .offset = 6000, .bytes = 1, .firstStep = 1, .lastStep = 1}},
            .peakStep = 1,
            .lowerBound = 4097,
            .host = {.activations = 6000, .scratch = 1, .weights = 10'000}};
  }

  static MemoryChart chartOf(const MemoryMap& map) {
    const auto content = std::make_shared<const MemoryShapes>(std::make_shared<const MemoryMap>(map));
    return {content, {800, 300}, content->bounds(), map.budget};
  }

 private slots:
  void findsWhatIsPointedAt() {
    const MemoryChart chart = chartOf(threeBlocks());
    QCOMPARE(chart.blockAt(chart.pointOf({1.25, 2000})), 0);
    QCOMPARE(chart.blockAt(chart.pointOf({1.75, 2000})), 1);
    QCOMPARE(chart.blockAt(chart.pointOf({1.5, 6000}) + QPointF(0, 1.5)), 2);
    QCOMPARE(chart.blockAt(chart.pointOf({2.5, 5000})), none);
    QCOMPARE(chart.stepAt(chart.pointOf({2.5, 5000})), 2);
    QCOMPARE(chart.stepAt({2, 100}), none);
  }

  void aTotalBudgetLeavesTheArenaWhatTheWeightsDo() {
    MemoryMap map = threeBlocks();
    map.budget = 15'000;
    map.countsTotal = true;
    const MemoryChart chart = chartOf(map);
    QVERIFY(chart.isOnBudget(chart.pointOf({0.5, 5000})));
    QVERIFY(!chart.isOnBudget(chart.pointOf({0.5, 4000})));
    QCOMPARE(chart.content->budgetAt(3000), 13'000);
    CountingSurface surface;
    chart.paint(surface, Theme::light());
    QVERIFY(surface.texts.contains("Total budget 14.6 KiB"));
    QVERIFY(surface.texts.contains("Scratch") && !surface.texts.contains("Tiles"));
  }

  void aBudgetFarAboveDoesNotFlattenTheMap() {
    MemoryMap map = threeBlocks();
    map.budget = 1 << 30;
    const MemoryChart chart = chartOf(map);
    QCOMPARE_LT(chart.window.height(), 2 * 6001);
    QCOMPARE(chart.budgetHandle().center().y(), chart.plot().area().top());
  }

  void mergesThinBlocksAndNeverLosesTheSelection() {
    MemoryChart chart = chartOf(*test::crowdedPlan(50'000, 50'000, 10)->memory);
    chart.selectedBlocks = {25'003};
    CountingSurface surface;
    chart.paint(surface, Theme::light());
    QCOMPARE_LT(std::ranges::fold_left(surface.boxes | std::views::values, 0, std::plus()), 25'000);
    QCOMPARE(surface.boxes[Theme::light().accent.rgb()], 1);
  }

  void namesStayText() {
    const std::string svg =
        toSvg(memoryDrawing({.memory = std::make_shared<const MemoryMap>(threeBlocks())}, Theme::dark()));
    QVERIFY(svg.contains(">&lt;script&gt;&amp;<") && !svg.contains("<script>"));
  }

  void drawsAMapWithNothingInIt() {
    const MemoryChart chart = chartOf({});
    CountingSurface surface;
    chart.paint(surface, Theme::light());
    QVERIFY(surface.texts.contains("Arena 0 B, at its lower bound"));
    QCOMPARE(chart.stepAt({400, 150}), none);
  }

  void theTradeoffSaysWhatIsNoise() {
    const auto around = [](double time) { return Timing{time, time - 1, time + 1, time - 2, time + 2, 10}; };
    const Tradeoff tradeoff{{{0, 9000, around(10)}, {6000, 5500, around(10.5)}, {2000, 2000, around(20)}}};
    const Chart chart = tradeoffChart(tradeoff, usualTradeoffSize, Theme::light(), 1);
    QCOMPARE(chart.spots.size(), 3U);
    QVERIFY(chart.spots[2].at.x() < chart.spots[1].at.x() && chart.spots[2].at.y() < chart.spots[1].at.y());
    CountingSurface surface;
    chart.drawing.paint(surface, 1);
    QVERIFY(surface.texts.contains("within noise") && surface.texts.contains("2.00× the time"));
  }
};

FUSESCOPE_TEST(MemoryChartTest)

}  // namespace fusescope

#include "memory_chart_test.moc"
