#include <QLineEdit>
#include <QTest>

#include "model/system/files.h"
#include "model/units.h"
#include "profiler/memory/tradeoff.h"
#include "tests/support/memory_samples.h"
#include "tests/support/registry.h"
#include "tests/ui/driver.h"
#include "ui/panels/memory_view.h"
#include "ui/widgets/chart_view.h"
#include "ui/widgets/label.h"

namespace fusescope::ui {

/// The Memory and Memory map panels.
class MemoryWindowTest : public QObject {
  Q_OBJECT

  static MemoryView& openMap(const Driver& driver) {
    driver.open(test::modelWithSkip());
    driver.command("Show the Memory Map");
    driver.settle();
    return driver.find<MemoryView>("Memory map");
  }

  static const MemoryMap& mapIn(const Driver& driver) { return *driver.workbench().planner.plan()->memory; }

  static int skipIn(const MemoryMap& map) {
    return static_cast<int>(std::ranges::find(map.blocks, "<b>skip&", &MemoryMap::Block::name) - map.blocks.begin());
  }

  static void typeBudget(const Driver& driver, const QString& text) {
    auto* field = driver.find<QWidget>("Memory choices").findChild<QLineEdit*>();
    field->selectAll();
    QTest::keyClicks(field, text);
    QTest::keyClick(field, Qt::Key_Return);
    driver.settle();
  }

 private slots:
  void theMapAndTheGraphShareTheSelection() {
    const Driver driver;
    MemoryView& view = openMap(driver);
    const MemoryChart& chart = view.chart();
    const MemoryMap& map = mapIn(driver);
    const int skip = skipIn(map);
    const auto isSelected = [&](int node) {
      return std::ranges::contains(driver.document().selection().nodes, NodePath{{node}});
    };
    QTest::mouseClick(view.viewport(), Qt::LeftButton, {},
                      chart.pointOf(chart.content->shapes.at(skip).rect.center()).toPoint());
    QVERIFY(chart.selectedBlocks == std::vector{skip});
    QVERIFY(isSelected(0) && isSelected(1) && isSelected(4));

    const int last = static_cast<int>(map.steps.size()) - 1;
    QTest::mouseClick(view.viewport(), Qt::LeftButton, {}, chart.pointOf({last + 0.5, 0}).toPoint() + QPoint(0, 10));
    QVERIFY(chart.selectedSteps == std::vector{last});
    QVERIFY(isSelected(5));
    for (const int block : chart.selectedBlocks) QCOMPARE(map.blocks[block].lastStep, last);

    driver.document().select({.nodes = {{{0}}}});
    QVERIFY(std::ranges::contains(chart.selectedBlocks, skip));
    QCOMPARE(chart.selectedSteps.front(), 0);
  }

  void draggingTheLineSetsABudgetThatCanBeUndone() {
    const Driver driver;
    MemoryView& view = openMap(driver);
    const auto free = static_cast<double>(mapIn(driver).counted());
    const QPoint to = view.chart().pointOf({1, 0.8 * free}).toPoint();
    QTest::mousePress(view.viewport(), Qt::LeftButton, {}, view.chart().budgetHandle().center().toPoint());
    QTest::mouseMove(view.viewport(), to);
    QCOMPARE(driver.document().recipe().memory.budget, 0);
    QTest::mouseRelease(view.viewport(), Qt::LeftButton, {}, to);
    QVERIFY(view.chart().isStale);
    driver.settle();
    const std::int64_t budget = driver.document().recipe().memory.budget;
    QVERIFY(budget > 0.78 * free && budget < 0.9 * free);
    QCOMPARE_LE(mapIn(driver).counted(), budget);
    QVERIFY(!view.chart().isStale);
    QCOMPARE_LT(std::abs(view.chart().budgetHandle().center().y() - to.y()), 20);

    driver.document().undoStack().undo();
    driver.settle();
    QCOMPARE(view.chart().budget, 0);
    QCOMPARE(mapIn(driver).counted(), free);
  }

  void aMissedBudgetOffersTheLeastThatFits() {
    const Driver driver;
    openMap(driver);
    typeBudget(driver, "lots");
    QVERIFY(driver.notice().text.contains("not an amount of memory"));
    typeBudget(driver, "1 KiB");
    QVERIFY(!mapIn(driver).shortfall.empty());
    driver.command("Profile");
    driver.settle();
    QCOMPARE(driver.notice().actionText, "Use the least that fits");
    QVERIFY(!driver.workbench().measurer.latest());

    driver.click("Use the least that fits");
    driver.settle();
    QVERIFY(mapIn(driver).shortfall.empty());
    QCOMPARE(driver.find<QLabel>("Measured on the host").text(), "–");
    driver.profile();
    const auto resident = static_cast<double>(driver.workbench().measurer.latest()->profile.residentBytes);
    QCOMPARE(driver.find<QLabel>("Measured on the host").text().toStdString(), formatBytes(resident));
  }

  void marksGoIntoTheRecipeAndThePlan() {
    const Driver driver;
    openMap(driver);
    driver.document().select({.nodes = {{{0}}}});
    driver.command("Swap Result");
    driver.command("Recompute Result");
    driver.settle();
    QVERIFY(driver.document().recipe().memory.marks == NodeChoices({{"recompute", {{{0}}, "stem"}}}));
    QVERIFY(std::ranges::contains(mapIn(driver).blocks, MemoryMap::Block::Kind::Recomputed, &MemoryMap::Block::kind));
    QVERIFY(driver.textIn("Memory choices").contains("stem"));
    driver.command("Keep Result");
    QVERIFY(driver.document().recipe().memory.marks.empty());
  }

  void aPointOfTheTradeoffIsAppliedAndMakesTheCostsStale() {
    const Driver driver;
    openMap(driver);
    driver.click("Measure costs");
    driver.settle();
    const auto toneOfCost = [&] { return static_cast<Label&>(driver.find<QLabel>("Cost of reuse-buffers")).tone(); };
    QCOMPARE(toneOfCost(), Tone::Normal);

    driver.command("Measure Latency Against Memory");
    driver.settle();
    const Weigher& weigher = driver.workbench().weigher;
    auto& chart = driver.find<ChartView>("Latency against memory");
    QTest::mouseClick(&chart, Qt::LeftButton, {}, chart.chart().spots.back().at.toPoint());
    driver.settle();
    QCOMPARE_GT(driver.document().recipe().memory.budget, 0);
    QCOMPARE(mapIn(driver).counted(), weigher.tradeoff()->points.back().bytes);
    QVERIFY(!weigher.isTradeoffStale());
    QCOMPARE(toneOfCost(), Tone::Faint);

    driver.click("Export the Chart");
    driver.answerFileDialog(driver.path("tradeoff.svg"));
    driver.settle();
    QVERIFY(readFile(driver.path("tradeoff.svg").toStdString()).contains(">no budget<"));
  }

  void saysWhyThereIsNoMap() {
    const Driver driver;
    const MemoryView& view = openMap(driver);
    driver.document().setRecipe({.running = {.backend = "onnxruntime"}}, "another back end");
    driver.settle();
    QVERIFY(!view.plan());
    QVERIFY(view.accessibleDescription().contains("plans its own memory"));
  }
};

FUSESCOPE_TEST(MemoryWindowTest)

}  // namespace fusescope::ui

#include "memory_test.moc"
