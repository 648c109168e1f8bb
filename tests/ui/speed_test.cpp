#include <QTest>

#include "tests/support/models.h"
#include "tests/support/registry.h"
#include "tests/ui/driver.h"
#include "ui/widgets/chart_view.h"

namespace fusescope::ui {

/// The Roofline, Advice and Tuning panels.
class SpeedWindowTest : public QObject {
  Q_OBJECT

  /// Its subnormal weight is advised on, however long anything takes.
  static Model slowProducts() {
    Model model = test::withSeededWeights(test::modelOf(R"(
        g (float[256,64] x, float[64,64] u, float[64,32] v) => (float[256,32] y)
        { [first] a = MatMul(x, u)  [second] y = MatMul(a, v) })"));
    Graph graph = *model.graph;
    std::vector<float> values(64L * 32, 0.5F);
    values[7] = 1e-40F;
    graph.values[graph.nodes[1].inputs[1]].weight = Tensor::ofFloats({64, 32}, values);
    model.graph = std::make_shared<const Graph>(std::move(graph));
    return model;
  }

 private slots:
  void rooflineAndAdviceAreLinkedToTheGraph() {
    const Driver driver;
    driver.open(slowProducts());
    driver.profile();
    const Explainer& explainer = driver.workbench().explainer;
    QVERIFY(!explainer.explanation());
    driver.command("Show the Roofline");
    driver.settle();
    auto& chart = driver.find<ChartView>("Roofline");
    QCOMPARE(chart.chart().spots.size(), 2);
    const auto second = std::ranges::find(chart.chart().spots, 1, &Chart::Spot::record);
    QTest::mouseClick(&chart, Qt::LeftButton, {}, second->at.toPoint());
    QVERIFY(driver.document().selection().nodes == std::vector<NodePath>{{{1}}});

    Colouring& colouring = driver.workbench().colouring;
    colouring.setBy(Colouring::By::Roof);
    QCOMPARE(colouring.overlay().heat->figures.at(1).value, explainer.explanation()->roofline.points.at(1).share());

    driver.command("Show Advice");
    auto& advice = driver.find<QTreeView>("Advice");
    Driver::clickRow(advice, rowShowing(advice, "Some weights are subnormal"));
    driver.click("Switch on 'subnormal-weights'");
    driver.settle();
    QVERIFY(driver.document().recipe().fusionOn.contains("subnormal-weights"));
    QVERIFY(!explainer.isStale());
    QVERIFY(!std::ranges::contains(explainer.explanation()->advice, "subnormals", &Finding::kind));
  }

  void tuningDrawsItsCurveAndAppliesItsChoices() {
    const Driver driver;
    driver.open(slowProducts());
    driver.document().setRecipe({.tuning = {.kinds = {"blocking"}, .mostRuns = 3, .patience = 1}}, "a short search");
    driver.settle();
    driver.command("Tune for This Device");
    driver.settle();
    const TuningResult& result = driver.workbench().tuner.result();
    QCOMPARE_GT(result.searches.at(0).candidates, 0);
    QCOMPARE(driver.find<ChartView>("Tuning curve").chart().spots.size(), result.searches[0].curve.size());
    QVERIFY(driver.document().recipe().tuning.choices == result.choices);
    QVERIFY(driver.notice().text.startsWith("Tuning: "));
  }
};

FUSESCOPE_TEST(SpeedWindowTest)

}  // namespace fusescope::ui

#include "speed_test.moc"
