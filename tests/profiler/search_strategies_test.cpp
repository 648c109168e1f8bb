#include <QTest>
#include <bit>
#include <random>

#include "profiler/search/strategies.h"
#include "tests/support/registry.h"

namespace fusescope {

/// The order of attempts, against made-up budgets.
class SearchStrategiesTest : public QObject {
  Q_OBJECT

  using Selection = search::Selection;

  /// Met when all of these are taken.
  search::Attempt needing(const Selection& needed) {
    m_attempts = 0;
    return [this, needed](const Selection& taken, const std::string& /*label*/) {
      ++m_attempts;
      return std::ranges::includes(taken, needed);
    };
  }

  static SearchTrial trialOf(std::int64_t bytes, double error) { return {.error = error, .bytes = bytes}; }

  std::size_t m_attempts = 0;

 private slots:
  void worstFirstFindsExactlyWhatIsNeeded() {
    for (unsigned seed = 0; seed < 300; ++seed) {
      std::mt19937 random(seed);
      const std::size_t count = 1 + (random() % 1000);
      std::set<std::size_t> places;
      for (std::size_t more = 1 + (random() % 8); more > 0; --more) places.insert(random() % count);
      const Selection needed(places.begin(), places.end());
      QCOMPARE(search::worstFirst(count, random() % std::min<std::size_t>(count, 9), needing(needed)), needed);
      QCOMPARE_LE(m_attempts, (2 + (3 * needed.size())) * std::bit_width(count));
    }
  }

  void worstFirstLeavesNoRemedyThatCouldGoAlone() {
    for (unsigned seed = 0; seed < 300; ++seed) {
      std::mt19937 random(seed);
      std::vector<int> gains(16);
      for (int& gain : gains) gain = static_cast<int>(random() % 100);
      const int needed = 1 + (std::reduce(gains.begin(), gains.end()) * static_cast<int>(random() % 90) / 100);
      const auto gainOf = [&](const Selection& taken) {
        return std::ranges::fold_left(taken, 0, [&](int sum, std::size_t place) { return sum + gains[place]; });
      };
      const Selection found = search::worstFirst(gains.size(), 0, [&](const Selection& taken, const std::string&) {
                                return gainOf(taken) >= needed;
                              }).value();
      QCOMPARE_GE(gainOf(found), needed);
      for (const std::size_t place : found) QCOMPARE_LT(gainOf(found) - gains[place], needed);
    }
  }

  void worstFirstGivesUpGivingBackWhenAllAreNeeded() {
    const Selection all = std::views::iota(0UZ, 5000UZ) | std::ranges::to<Selection>();
    QCOMPARE(search::worstFirst(all.size(), 0, needing(all)), all);
    QCOMPARE_LE(m_attempts, 50);
  }

  void bisectAndLinearTakeFromEitherEnd() {
    for (const auto method : {search::bisect, search::linear}) {
      QCOMPARE(method(8, SearchDirection::Forward, needing({1, 3})), Selection({0, 1, 2, 3}));
      QCOMPARE(method(8, SearchDirection::Reverse, needing({5})), Selection({5, 6, 7}));
      QCOMPARE(method(1, SearchDirection::Reverse, needing({0})), Selection({0}));
    }
    QCOMPARE(search::linear(1024, SearchDirection::Forward, needing({700}))->size(), 701);
    QCOMPARE(m_attempts, 701);
    QCOMPARE(search::bisect(1024, SearchDirection::Forward, needing({700}))->size(), 701);
    QCOMPARE(m_attempts, 11);
  }

  void findNothingWhereNothingHelps() {
    for (const std::size_t count : {0, 1, 37}) {
      QVERIFY(!search::worstFirst(count, 0, needing({99})));
      QVERIFY(!search::worstFirst(count, count, needing({99})));
      QVERIFY(!search::bisect(count, SearchDirection::Forward, needing({99})));
      QVERIFY(!search::linear(count, SearchDirection::Reverse, needing({99})));
    }
  }

  void paretoFrontHasWhatNothingBeats() {
    const std::vector trials{trialOf(40, 0.01), trialOf(10, INFINITY), trialOf(20, 0.3),
                             trialOf(30, 0.3),  trialOf(20, 0.5),      trialOf(50, 0.02)};
    QCOMPARE(paretoFront(trials, SearchGoal::Size), Selection({2, 0}));
    QVERIFY(paretoFront(trials, SearchGoal::Latency).empty());
  }
};

FUSESCOPE_TEST(SearchStrategiesTest)

}  // namespace fusescope

#include "search_strategies_test.moc"
