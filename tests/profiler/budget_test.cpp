#include <QTest>
#include <cmath>
#include <random>

#include "model/numeric.h"
#include "optimizer/options.h"
#include "profiler/accuracy/range_finder.h"
#include "profiler/accuracy/tallies.h"
#include "profiler/accuracy/verdict.h"
#include "tests/support/failures.h"
#include "tests/support/registry.h"

namespace fusescope {

/// The measures, budgets and calibration methods, on tensors that no model has made.
class BudgetTest : public QObject {
  Q_OBJECT

  using Values = std::vector<double>;
  static constexpr double infinity = std::numeric_limits<double>::infinity();

  static Tensor floats(const Values& values, const Extents& extents = {}) {
    return tensorOfReals(ElementType::Float64, extents.empty() ? Extents{std::ssize(values)} : extents, values);
  }

  /// `settings` is "NAME VALUE NAME VALUE ...". The only output is 'y'.
  static Verdict verdictOf(const QString& settings, const Tensor& tested, const Tensor& reference) {
    Recipe recipe;
    const QStringList words = settings.split(' ', Qt::SkipEmptyParts);
    for (qsizetype at = 0; at < words.size(); at += 2)
      setOption(recipe, words[at].toStdString(), words[at + 1].toStdString());
    BudgetCheck check(recipeFromJson(toJson(recipe)).budget, std::vector<std::string>{"y"});
    check.add({&tested, 1}, {&reference, 1});
    return check.verdict();
  }

  static double measured(const QString& measure, const Tensor& tested, const Tensor& reference) {
    return verdictOf("budget " + measure + "=0.5", tested, reference).outputs.at(0).checks.at(0).value;
  }

  static Values normals(std::size_t count, unsigned seed, double deviation = 1) {
    std::mt19937 random(seed);
    std::normal_distribution<double> normal(0, deviation);
    Values values(count);
    for (double& value : values) value = normal(random);
    return values;
  }

  /// Of really rounding to 256 codes.
  static double squaredErrorWith(const Values& values, const ValueRange& range) {
    const double step = (range.most - range.least) / 255.0;
    double error = 0;
    for (const double value : values) {
      const double code = std::clamp(std::round((value - range.least) / step), 0.0, 255.0);
      error += std::pow(range.least + (code * step) - value, 2);
    }
    return error;
  }

 private slots:
  void figuresMatchTheirDefinitions() {
    const Difference found = verdictOf("", floats({3, 4, 1}), floats({4, 3, 0})).outputs[0].difference;
    QCOMPARE(found.absolute, 1);
    QCOMPARE(found.relative, 0.25);
    QCOMPARE(found.cosine, 24 / (5 * std::sqrt(26)));
    QCOMPARE(found.sqnr(), 10 * std::log10(25 / 3.0));
    QCOMPARE(found.top1, 0);
    QCOMPARE(found.top5, 1);
  }

  void samplesAddUpAsIfTheyWereOne() {
    for (unsigned seed = 0; seed < 20; ++seed) {
      DifferenceTally apart;
      HistogramsTally histograms;
      Values allTested;
      Values allWanted;
      for (unsigned sample = 0; sample < 4; ++sample) {
        const Values wanted = normals(60, (seed * 8) + sample, std::pow(7, (seed + sample) % 5));
        Values tested = normals(60, seed + sample + 1000);
        std::ranges::transform(tested, wanted, tested.begin(), std::plus());
        apart.add(Reals(floats(tested, {6, 10})), Reals(floats(wanted, {6, 10})));
        histograms.add(Reals(floats(tested)), Reals(floats(wanted)));
        allTested.append_range(tested);
        allWanted.append_range(wanted);
      }
      DifferenceTally whole;
      whole.add(Reals(floats(allTested, {24, 10})), Reals(floats(allWanted, {24, 10})));
      for (const auto figure : {&Difference::absolute, &Difference::noise, &Difference::cosine, &Difference::top5})
        QCOMPARE(apart.result().*figure, whole.result().*figure);

      const Histograms found = histograms.result();
      const double width = (found.most - found.least) / static_cast<double>(found.tested.size());
      for (const auto& [values, counts] : {std::pair(allTested, found.tested), {allWanted, found.reference}}) {
        std::vector<std::int64_t> counted(found.tested.size());
        for (const double value : values) ++counted.at(static_cast<std::size_t>((value - found.least) / width));
        QCOMPARE(counts, counted);
      }
    }
  }

  void judges_data() {
    QTest::addColumn<QString>("settings");
    QTest::addColumn<Values>("tested");
    QTest::addColumn<double>("share");
    // The reference is 1, 0, 100, -4.
    const Values near{1.15, 0, 100, -4};
    QTest::newRow("the default") << "" << Values{3, 0, 100, -4} << 2.0;
    QTest::newRow("an output's own bound wins") << "max-error 1;y:0.04" << Values{3, 0, 100, -4} << 0.5;
    QTest::newRow("not NumPy's sum of the two") << "atol 0.1 rtol 0.1" << near << 1.5;
    QTest::newRow("either excuses an element") << "atol 0.2 rtol 0.1" << Values{1.1, 0.1, 105, -4} << 0.5;
    QTest::newRow("but not their maxima") << "atol 0.2 rtol 0.1 error-statistic max" << Values{1, 0.1, 105, -4} << 25.0;
    QTest::newRow("the other is 1e-5") << "rtol 0.1" << Values{1, 2e-5, 100, -4} << 2.0;
    QTest::newRow("mean") << "atol 1 error-statistic mean" << Values{2, 0, 103, -4} << 1.0;
    QTest::newRow("median") << "atol 1 error-statistic y:median" << Values{2, 0, 103, -4} << 0.5;
    QTest::newRow("quantile") << "atol 1 error-statistic quantile" << Values{2, 0, 103, -4} << 2.94;
    QTest::newRow("top-1 ignores sizes") << "budget top1=1" << Values{0, 0, 1, 0} << 0.0;
    QTest::newRow("top-2") << "budget y:top2=0.75" << Values{1, 2, 100, -4} << 2.0;
    QTest::newRow("the worst bound counts") << "budget top1=1 max-error 0.01" << Values{3, 0, 100, -4} << 2.0;
    QTest::newRow("sqnr") << "budget sqnr=40" << Values{1.1, 0, 110, -4.4} << 10.0;
    QTest::newRow("no measure excuses a NaN") << "budget top1=0.5" << Values{std::nan(""), 0, 100, -4} << infinity;
    QTest::newRow("another shape") << "budget cosine=0" << Values{1, 0, 100} << infinity;
  }
  void judges() {
    QFETCH(QString, settings);
    QFETCH(Values, tested);
    QFETCH(double, share);
    const Verdict verdict = verdictOf(settings, floats(tested), floats({1, 0, 100, -4}));
    QCOMPARE(verdict.share, share);
    QCOMPARE(verdict.passes(), share <= 1);
    QCOMPARE(verdict.isStated, !settings.isEmpty());
  }

  void namesTheToleranceThatWouldPass() {
    const Tensor tested = floats(normals(50, 1));
    const Tensor reference = floats(normals(50, 2));
    const OutputVerdict output = verdictOf("atol 0", tested, reference).outputs[0];
    for (const double factor : {1.001, 0.999}) {
      const auto passes = [&](const QString& settings, double needed) {
        return verdictOf(settings.arg(needed * factor), tested, reference).passes();
      };
      QCOMPARE(passes("rtol 0 atol %1", output.atolNeeded), factor > 1);
      QCOMPARE(passes("atol 0 rtol %1", output.rtolNeeded), factor > 1);
    }
  }

  void refusesBadBudgets() {
    const Tensor one = floats({1});
    VERIFY_FAILS(verdictOf("max-error yy:1", one, one), "'yy', which is not an output");
    VERIFY_FAILS(verdictOf("max-error -1", one, one), "max-error: '-1' is not a number");
    VERIFY_FAILS(verdictOf("budget top0=1", one, one), "not one of the measures");
    VERIFY_FAILS(verdictOf("budget top1=99", one, one), "at most 1");
    VERIFY_FAILS(verdictOf("budget cosine", one, one), "not a bound such as");
    VERIFY_FAILS(verdictOf("budget boxes=1", one, one), "takes output 'y' for boxes");
  }

  void comparesMasks() {
    QCOMPARE(measured("mask-iou", floats({0.9, 0.6, 0.1, 0.7}), floats({0.9, 0.4, 0.1, 0.8})), 2 / 3.0);
    QCOMPARE(measured("mask-iou", floats({5, 0.1, -3, 2}), floats({4, 0.2, -2, -1})), 2 / 3.0);
    // Two classes at four pixels: 0 0 1 1 has become 0 1 1 1.
    QCOMPARE(measured("mask-iou", floats({9, 1, 1, 1, 5, 5, 5, 5}, {1, 2, 2, 2}),
                      floats({9, 9, 1, 1, 5, 5, 5, 5}, {1, 2, 2, 2})),
             ((1 / 2.0) + (2 / 3.0)) / 2);
  }

  void matchesBoxes() {
    const Tensor three = floats({0, 0, 10, 10, .9, 1, 20, 20, 30, 30, .8, 2, 50, 50, 60, 60, .1, 1}, {1, 3, 6});
    const Tensor swapped = floats({21, 20, 31, 30, .7, 2, 0, 1, 10, 11, .6, 1}, {1, 2, 6});
    QVERIFY(verdictOf("budget boxes=1", swapped, three).passes());
    QCOMPARE(measured("boxes", floats({20, 20, 30, 30, .7, 3, 0, 1, 10, 11, .6, 1}, {1, 2, 6}), three), 0.5);
    QCOMPARE(measured("boxes", floats({6, 0, 16, 10, .9, 1}, {1, 1, 6}), three), 0);

    // Centres and sizes along the middle axis, with one score that is lost.
    Values head;
    for (const double field : {100, 100, 10, 10, 1}) head.insert(head.end(), 8, field);
    for (int box = 0; box < 8; ++box) head[box] += 50 * box;
    const Tensor whole = floats(head, {1, 5, 8});
    head.back() = 0;
    QCOMPARE(measured("boxes", floats(head, {1, 5, 8}), whole), 14 / 15.0);
  }

  void showsUnlikeChannelsApart_data() {
    QTest::addColumn<Extents>("extents");
    QTest::addColumn<int>("axis");
    QTest::newRow("middle") << Extents{1, 12, 50} << 1;
    QTest::newRow("last") << Extents{2, 50, 12} << 2;
    QTest::newRow("first") << Extents{12, 5} << 0;
  }
  void showsUnlikeChannelsApart() {
    QFETCH(Extents, extents);
    QFETCH(int, axis);
    Values wanted = normals(elementCount(extents), 3);
    Values tested;
    for (std::int64_t i = 0; double& value : wanted) {
      const std::int64_t channel = (i++ / rowMajorStrides(extents)[axis]) % 12;
      const double range = channel < 4 ? 640 : channel == 7 ? 1e-4 : 1;  // one class does not occur
      value = range / (1 + std::exp(value));
      tested.push_back(2.5 * std::round(value / 2.5));
    }
    const Verdict verdict = verdictOf("", floats(tested, extents), floats(wanted, extents));
    QVERIFY(verdict.passes());
    QCOMPARE(verdict.outputs[0].channelAxis, axis);
    QCOMPARE(verdict.outputs[0].channels.size(), 2);
    QCOMPARE(verdict.outputs[0].channels[1].describe(), "channels 4 to 11");
    QVERIFY(verdict.warnings.at(0).contains("y:channel-error"));

    const Verdict strict = verdictOf("budget channel-error=0.05", floats(tested, extents), floats(wanted, extents));
    QCOMPARE(strict.share, 20);
    QVERIFY(strict.warnings.empty());
  }

  void seesNoChannelsInNoise() {
    for (unsigned seed = 0; seed < 50; ++seed) {
      for (const Extents& extents : {Extents{1, 1000}, Extents{1, 10}, Extents{8, 32}}) {
        const Tensor logits = floats(normals(elementCount(extents), seed), extents);
        QVERIFY(verdictOf("", logits, logits).outputs[0].channels.empty());
      }
    }
  }

  void choosesRanges() {
    Values values = normals(200'000, 5);
    for (double& value : values) value = value < 0 ? value : std::expm1(value);  // a long tail on one side
    RangeFinder finder(false);
    RangeFinder symmetric(true);
    for (const auto part : values | std::views::chunk(10'000)) {
      finder.add({part.begin(), part.end()});
      symmetric.add({part.begin(), part.end()});
    }
    const auto [least, most] = std::ranges::minmax(values);
    const ValueRange whole = finder.range({.method = "min-max"});
    QVERIFY(whole == (ValueRange{static_cast<float>(least), static_cast<float>(most)}));
    QVERIFY(symmetric.range({.method = "min-max"}) == (ValueRange{-whole.most, whole.most}));

    const ValueRange usual = finder.range({.method = "percentile", .percentile = 99.9});
    const auto clipped = std::ranges::count_if(values, [&](double each) { return each > usual.most; });
    QVERIFY2(clipped >= 190 && clipped <= 200, qPrintable(QString::number(clipped)));
    QCOMPARE(usual.least, whole.least);

    double best = infinity;
    for (float end = whole.most; end > whole.most / 4; end *= 0.97F)
      best = std::min(best, squaredErrorWith(values, {whole.least, end}));
    QCOMPARE_LT(squaredErrorWith(values, finder.range({.method = "mse"})), 1.02 * best);
    QCOMPARE_LT(best, 0.98 * squaredErrorWith(values, whole));

    const ValueRange informative = finder.range({.method = "entropy"});
    QVERIFY(informative.most < 0.8 * whole.most && informative.most > usual.most / 2);
  }

  void clipsNothingOfEvenValues() {
    Values even;
    for (int step = 0; step <= 60'000; ++step) even.insert(even.end(), {0, step / 10'000.0, infinity});
    RangeFinder finder(false);
    finder.add(even);
    for (const char* method : {"min-max", "percentile", "entropy", "mse"}) {
      QCOMPARE(finder.range({.method = method}).least, 0);
      QCOMPARE_GT(finder.range({.method = method}).most, 5.9);
      QVERIFY(RangeFinder(false).range({.method = method}) == ValueRange());
    }
  }
};

FUSESCOPE_TEST(BudgetTest)

}  // namespace fusescope

#include "budget_test.moc"
