#include <QTest>
#include <cmath>

#include "optimizer/plan.h"
#include "renderers/accuracy_overlay.h"
#include "renderers/charts/accuracy_charts.h"
#include "renderers/charts/trial_chart.h"
#include "renderers/colouring.h"
#include "renderers/export.h"
#include "tests/renderers/diagrams.h"
#include "tests/support/recipes.h"
#include "tests/support/registry.h"

namespace fusescope {

/// The overlays and charts of precision and error.
class PrecisionPicturesTest : public QObject {
  Q_OBJECT

  static AccuracyReport reportOf(const std::vector<double>& errors) {
    AccuracyReport report;
    for (int place = 0; const double error : errors) {
      report.tensors.push_back(
          {.name = std::to_string(place), .nodes = {{{place}}}, .accumulated = {.relative = error}, .largest = 655.04});
      ++place;
    }
    return report;
  }

  static Colouring foldedWith(const DiagramPtr& diagram, const Overlay& overlay) {
    return {*layOut(diagram, Folds::toDepth(*diagram, 0)), overlay};
  }

 private slots:
  void initTestCase() { requireFonts(); }

  void aCastDoesNotSelectTheNodeThatItServes() {
    const Model model = test::modelOf(
        "g (float[64,64] x, float[64,64] w) => (float[64,64] y) "
        "{ a = MatMul(x, w) b = Sqrt(a) y = MatMul(b, b) }");
    const PlanPtr plan =
        makePlan(model, test::recipeWith({{"precision-at", "fp16@2"}, {"fusion-off", "depth-first"}}), Target::host());
    const DiagramPtr diagram = diagramOf(*plan, model);
    const ItemId cluster = diagram->itemOfCluster(diagram->items[test::itemTitled(*diagram, "Sqrt")].cluster);
    const std::vector<NodePath> product{{{2}}};
    const std::vector<ItemId> served = diagram->itemsOf(product);
    const auto cast =
        std::ranges::find_if(served, [&](ItemId item) { return item != cluster && diagram->contains(cluster, item); });
    QVERIFY(cast != served.end());
    QVERIFY(diagram->originsOf({&cluster, 1}) == (std::vector<NodePath>{{{0}}, {{1}}}));
    QVERIFY(diagram->originsOf({&*cast, 1}) == product);
    QCOMPARE(diagram->originsOf({&Diagram::root, 1}).size(), 3);
  }

  void givesABlockItsWorstErrorOnALogarithmicScale() {
    const DiagramPtr diagram = diagramOf(test::stemAndHead());
    AccuracyReport report = reportOf({1e-4, 1e-3, 1e-2, INFINITY});
    report.firstOverflow = {.tensor = "3", .nodes = {{{3}}}};
    const Colouring errors = foldedWith(diagram, accuracyOverlay(report, AccuracyFigure::Error));
    const ItemId stem = test::itemTitled(*diagram, "stem");
    const ItemId head = test::itemTitled(*diagram, "head");
    QCOMPARE(errors.heat()->sums[stem], 1e-3);
    QCOMPARE(errors.levelOf(stem).value(), 1.0 / 3);
    QCOMPARE(errors.levelOf(head).value(), 1.0);
    QCOMPARE(errors.markOf(head), Mark::Overflow);
    QCOMPARE(errors.markOf(stem), Mark::None);
    QVERIFY(
        foldedWith(diagram, accuracyOverlay(report, AccuracyFigure::Headroom)).heat()->badge(stem).startsWith("100"));
  }

  void namesEachPrecisionInWords() {
    const std::vector<PrecisionDecision> decisions{{.nodes = {{{0}}}, .given = Precision::Int8},
                                                   {.nodes = {{{1}}}, .given = Precision::Fp32},
                                                   {.nodes = {{{2}}}, .given = Precision::Fp16}};
    const DiagramPtr diagram = diagramOf(test::stemAndHead());
    const Colouring colouring = foldedWith(diagram, {.precisions = decisions});
    QCOMPARE(colouring.mixOf(test::itemTitled(*diagram, "stem"))->text(), "1 in int8, 1 in fp32");
    QCOMPARE(colouring.mixOf(test::itemTitled(*diagram, "head"))->badge(), "fp16");
    const std::string svg = toSvg(Picture{.diagram = diagram, .overlay = {.precisions = decisions}});
    QVERIFY(svg.contains(">int8<") && svg.contains(">fp32<") && svg.contains(">mixed<") && !svg.contains(">bf16<"));
  }

  void plotsTrialsWithTheirFront() {
    const TrialPlot trials{.points = {{10, INFINITY}, {40, 0, true}, {20, 0.1}, {30, 0.2}, {25, 1e-3, true}, {NAN, 0}},
                           .budget = 0.01};
    QCOMPARE(trials.front(), (std::vector{2, 4, 1}));
    const Chart chart = trialChart(trials, {600, 300}, Theme::light());
    QCOMPARE(chart.spots.size(), 5U);
    QVERIFY(chart.spots[0].at.y() < chart.spots[3].at.y() && chart.spots[4].at.y() < chart.spots[1].at.y());
    QCOMPARE(chart.spotAt(chart.spots[4].at + QPointF(3, 3))->record, 4);
    QVERIFY(!chart.spotAt({0, 0}));
    const std::string svg = toSvg(chart.drawing);
    QVERIFY(svg.contains("Pareto front") && !svg.contains("nan"));
  }

  void drawsALongGraphNoFinerThanItsPixels() {
    std::vector<double> errors(50'000, 1e-5);
    errors[31'337] = 0.5;
    const Chart chart = errorChart(reportOf(errors), none, {600, 200}, Theme::dark());
    const std::string svg = toSvg(chart.drawing);
    QCOMPARE_LT(svg.size(), 20'000U);
    QVERIFY(svg.contains(formatted(" {:.1f} ", chart.spots[31'337].at.y())));
  }
};

FUSESCOPE_TEST(PrecisionPicturesTest)

}  // namespace fusescope

#include "precision_pictures_test.moc"
