#include <QAbstractItemModelTester>
#include <QSemaphore>
#include <QTemporaryDir>
#include <QTest>

#include "model/analysis/problems.h"
#include "model/onnx_file.h"
#include "model/system/files.h"
#include "optimizer/rewrite/rewrite.h"
#include "resources/samples/samples.h"
#include "tests/support/registry.h"
#include "ui/document/job_slot.h"
#include "ui/widgets/strings.h"
#include "ui/widgets/table_model.h"
#include "ui/widgets/values_model.h"

namespace fusescope::ui {

/// The parts of the window that need no window.
class PartsTest : public QObject {
  Q_OBJECT

 private slots:
  void aNewJobMakesTheOldOneStale() {
    QSemaphore started;
    QSemaphore finish;
    std::vector<int> delivered;
    JobSlot slot;
    const auto deliver = [&](int result) { delivered.push_back(result); };
    connect(&slot, &JobSlot::failed, this, [&] { deliver(-1); });
    slot.start(
        [&](const Monitor&) -> int {
          started.release();
          finish.acquire();
          throw badInput("too late");
        },
        deliver);
    started.acquire();
    slot.start([](const Monitor&) { return 2; }, deliver);
    finish.release();
    QTRY_VERIFY(!slot.isBusy());
    QTest::qWait(20);
    QCOMPARE(delivered, std::vector{2});
  }

  void tablesSortByNumberAndKeepTheirIndexes() {
    TableModel model({{"Size"}}, nullptr);
    const QAbstractItemModelTester tester(&model);
    model.setRecords(3, [](int record, int) {
      return Cell{.text = QStringList{"2 KiB", "512 B", "1 MiB"}[record],
                  .number = std::array{2048, 512, 1 << 20}[record]};
    });
    const QPersistentModelIndex kept = model.index(0, 0);
    model.sort(0, Qt::DescendingOrder);
    QCOMPARE(model.index(0, 0).data(), "1 MiB");
    QCOMPARE(model.index(2, 0).data(), "512 B");
    QCOMPARE(kept.data(), "2 KiB");
  }

  void valuesArePaged() {
    std::vector<std::int64_t> values(10'005);
    std::ranges::iota(values, 0);
    ValuesModel model(Tensor::ofIntegers({10'005}, values), nullptr);
    const QAbstractItemModelTester tester(&model);
    QCOMPARE(model.pageCount(), 2);
    model.setPage(1);
    QCOMPARE(model.rowCount(), 1);
    QCOMPARE(model.headerData(0, Qt::Vertical, Qt::DisplayRole), "[10000]");
    QCOMPARE(model.index(0, 4).data(), "10004");
    QVERIFY(!model.index(0, 5).data().isValid());
  }

  void samplesAreValidAndShowOffTheRewrites_data() {
    QTest::addColumn<int>("sample");
    QTest::addColumn<QStringList>("rules");
    QTest::newRow("CNN") << 0 << QStringList{"batch-norm"};
    QTest::newRow("transformer") << 1 << QStringList{"gelu", "layer-norm", "attention"};
    QTest::newRow("speech") << 2 << QStringList{};
  }
  void samplesAreValidAndShowOffTheRewrites() {
    QFETCH(int, sample);
    QFETCH(QStringList, rules);
    const QTemporaryDir folder;
    const std::filesystem::path file = samples::write(samples::all[sample], toPath(folder.filePath("a")));
    QVERIFY(readFile(file) == readFile(samples::write(samples::all[sample], toPath(folder.filePath("b")))));
    const Model model = readModel(file);
    QCOMPARE(joined(findProblems(model), "\n", std::mem_fn(&Problem::message)), "");
    for (const Decision& decision : rewrite(model, {}).decisions) {
      if (decision.applied) rules.removeAll(shown(decision.rule));
    }
    QCOMPARE(rules, QStringList());
  }
};

FUSESCOPE_TEST(PartsTest)

}  // namespace fusescope::ui

#include "parts_test.moc"
