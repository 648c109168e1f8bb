#include <QTest>

#include "backends/sealed_file.h"
#include "optimizer/cache_limit.h"
#include "tests/support/registry.h"
#include "tests/support/scratch_folder.h"

namespace fusescope::test {

class CacheTest : public QObject {
  Q_OBJECT

 private slots:
  void whatWasReadLongestAgoGoesFirst() {
    const ScratchFolder folder;
    const std::string contents(968, 'x');  // 1,000 bytes with its seal
    auto time = std::filesystem::file_time_type::clock::now() - std::chrono::days(10);
    for (const char* name : {"a", "b", "c", "d", "e"}) {
      QVERIFY(writeSealed(folder / name, contents));
      std::filesystem::last_write_time(folder / name, time += std::chrono::days(1));
    }
    QCOMPARE(readSealed(folder / "a"), contents);
    const auto kept = [&] {
      std::string names;
      for (const char* name : {"a", "b", "c", "d", "e"}) names += std::filesystem::exists(folder / name) ? name : "";
      return names;
    };
    trimCache((folder / "a").parent_path(), 5000);
    QCOMPARE(kept(), "abcde");
    trimCache((folder / "a").parent_path(), 4000);
    QCOMPARE(kept(), "ade");
  }
};

FUSESCOPE_TEST(CacheTest)

}  // namespace fusescope::test

#include "cache_test.moc"
