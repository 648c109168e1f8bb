#include "model/format/data_file_swap.h"

#include <QTest>

#include "model/system/files.h"
#include "tests/support/failures.h"
#include "tests/support/registry.h"
#include "tests/support/scratch_folder.h"

namespace fusescope {

/// The model here is a version's letter and the name of its weights' file, which holds that letter too.
class DataFileSwapTest : public QObject {
  Q_OBJECT

  struct Kill {};  ///< nothing catches it to tidy up

  /// Calls `beforeFile` ahead of each file that it writes.
  static void exportVersion(const test::ScratchFolder& folder, const std::string& version,
                            const std::function<void()>& beforeFile) {
    format::writeWithDataFile(folder / "model.data", [&](const std::filesystem::path& data, bool withData) {
      if (withData) {
        beforeFile();
        writeFile(data, version);
      }
      beforeFile();
      writeFile(folder / "model", version + data.filename().string());
    });
  }

  static bool hasItsOwnWeights(const test::ScratchFolder& folder) {
    const std::string model = readFile(folder / "model");
    return readFile(folder / model.substr(1)) == model.substr(0, 1);
  }

  static std::ptrdiff_t filesIn(const test::ScratchFolder& folder) {
    return std::distance(std::filesystem::directory_iterator(folder.path()), {});
  }

 private slots:
  void endsWithTheUsualNames() {
    const test::ScratchFolder folder;
    for (const std::string version : {"a", "b"}) {
      exportVersion(folder, version, [] {});
      QCOMPARE(readFile(folder / "model"), version + "model.data");
      QVERIFY(hasItsOwnWeights(folder));
      QCOMPARE(filesIn(folder), 2);
    }
  }

  void anyTwoKillsLeaveAModelWithItsWeights() {
    constexpr int files = 3;
    for (int moments = 0; moments < files * files; ++moments) {
      const test::ScratchFolder folder;
      exportVersion(folder, "a", [] {});
      for (auto [version, left] : {std::pair("b", moments / files), std::pair("c", moments % files)}) {
        const auto countDown = [&] {
          if (left-- == 0) throw Kill();
        };
        QVERIFY_THROWS_EXCEPTION(Kill, exportVersion(folder, version, countDown));
        QVERIFY(hasItsOwnWeights(folder));
      }
    }
  }

  void aFullDiskLeavesTheOlderPairAlone() {
    const test::ScratchFolder folder;
    exportVersion(folder, "a", [] {});
    auto fillUp = [left = 1] mutable {
      if (left-- == 0) throw badInput("no space");
    };
    VERIFY_FAILS(exportVersion(folder, "b", fillUp), "no space");
    QCOMPARE(readFile(folder / "model.data"), "a");
    QCOMPARE(filesIn(folder), 2);
  }
};

FUSESCOPE_TEST(DataFileSwapTest)

}  // namespace fusescope

#include "data_file_swap_test.moc"
