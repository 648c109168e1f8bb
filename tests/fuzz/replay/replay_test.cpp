#include <QTest>

#include "tests/fuzz/targets/targets.h"
#include "tests/support/registry.h"

namespace fusescope::fuzz {

class ReplayTest : public QObject {
  Q_OBJECT

  static constexpr int stride = 20;

  static const FuzzTarget& target() {
    QFETCH_GLOBAL(int, place);
    return fuzzTargets()[place];
  }

 private slots:
  void initTestCase_data() {
    QTest::addColumn<int>("place");
    for (int place = 0; const FuzzTarget& each : fuzzTargets())
      QTest::newRow(std::string(each.name).c_str()) << place++;
  }

  /// Seeds that a reader turns away would leave the fuzzer at its door.
  void seedsGetThrough() {
    const Inputs seeds = target().seeds(stride);
    const auto accepted = std::ranges::count_if(seeds, [](const std::string& seed) { return target().accepts(seed); });
    QCOMPARE_GE(accepted * 10, std::ssize(seeds) * 9);
  }

  void findsStayFixed() {
    for (const std::string& input : target().finds())
      QVERIFY_THROWS_NO_EXCEPTION(std::ignore = target().accepts(input));
  }
};

FUSESCOPE_TEST(ReplayTest)

}  // namespace fusescope::fuzz

#include "replay_test.moc"
