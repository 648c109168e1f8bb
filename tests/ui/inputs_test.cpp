#include <QComboBox>
#include <QDialog>
#include <QLabel>
#include <QLineEdit>
#include <QMenu>
#include <QSignalSpy>
#include <QSpinBox>
#include <QTableView>
#include <QTest>

#include "model/system/files.h"
#include "model/tensor_file.h"
#include "profiler/bitmap.h"
#include "tests/support/models.h"
#include "tests/support/registry.h"
#include "tests/ui/driver.h"
#include "ui/dialogs/tensor_dialog.h"
#include "ui/widgets/strings.h"

namespace fusescope::ui {

/// Shapes, samples, and looking at tensors.
class InputsTest : public QObject {
  Q_OBJECT

  static Model doubling(const std::string& shape) {
    return test::modelOf(
        formatted("g (float[{0}] x) => (float[{0}] y) {{ [twice] d = Add(x, x) [minus] y = Neg(d) }}", shape));
  }

  static void chooseEntry(QComboBox& box, const QString& text) {
    box.setCurrentIndex(box.findText(text));
    emit box.activated(box.currentIndex());
    emit box.textActivated(text);
  }

 private slots:
  void preprocessesAnInput() {
    const Driver driver;
    driver.open(doubling("1,3,8,8"));
    driver.command("Preprocess");
    const auto remark = [&] { return driver.find<QLabel>("remark").text(); };
    chooseEntry(driver.find<QComboBox>("Format"), "NV12");
    QTest::keyClicks(&driver.find<QLineEdit>("Size"), "16x12");
    QTRY_VERIFY2(remark().contains("the steps give 16x12, but it takes 8x8"), qPrintable(remark()));
    QTest::keyClicks(&driver.find<QLineEdit>("Crop"), "4, 2");
    QTest::keyClicks(&driver.find<QLineEdit>("Mean"), "100");

    const Bitmap grey{4, 4, std::vector<std::uint8_t>(64, 130)};
    writePng(grey, toPath(driver.path("grey.png")));
    driver.click("Try a Picture…");
    driver.answerFileDialog(driver.path("grey.png"));
    QTRY_VERIFY2(remark().contains("from 30 to 30"), qPrintable(remark()));
    QVERIFY(driver.textIn("The caller gives").contains("uint8[1, 18, 16, 1]"));
    driver.acceptDialog();
    driver.settle();
    QCOMPARE(driver.document().recipe().edits.preprocessing.at("x"), "nv12:16x12 crop:4,2 mean:100");

    // A picture becomes the bytes that the steps start from.
    driver.document().setSamples({{driver.path("grey.png").toStdString()}});
    driver.settle();
    QSignalSpy probed(&driver.workbench().prober, &Prober::probed);
    driver.workbench().prober.probe({"d"});
    QTRY_COMPARE(probed.size(), 1);
    QCOMPARE(probed[0][0].value<std::vector<NamedTensor>>().at(0).tensor.toDoubles(), std::vector<double>(192, 60));

    writeFile(toPath(driver.path("steps.cfg")), "aipp_op { aipp_mode: static input_format: YUV400_U8 }");
    driver.command("Preprocess");
    QCOMPARE(driver.find<QLineEdit>("Crop").text(), "4, 2");
    driver.click("Read a File…");
    driver.answerFileDialog(driver.path("steps.cfg"));
    QTRY_COMPARE(driver.find<QComboBox>("Format").currentText(), "Grey");
    chooseEntry(driver.find<QComboBox>("Format"), "As the model has it");
    driver.acceptDialog();
    driver.settle();
    QVERIFY(driver.document().recipe().edits == Edits{});
  }

  void exportsALibraryForEachProfile() {
    const Driver driver;
    driver.open(doubling("batch,8"));
    driver.document().setRecipe({.shaping = {.profiles = {{{"batch", 1}}, {{"batch", 4}}}}}, "adding profiles");
    driver.settle();
    driver.command("Compiled Library");
    driver.find<QLineEdit>("Name").setText("My net");
    driver.acceptDialog();
    QVERIFY(driver.find<QLabel>("problem").text().contains("as in 'my_net'"));
    driver.find<QLineEdit>("Name").setText("net");
    driver.acceptDialog();
    driver.settle();
    QVERIFY2(driver.notice().text.contains("gives the outputs of our own run"), qPrintable(driver.notice().text));
    QVERIFY(readFile(toPath(driver.path("model_library/include/net.h"))).contains("#define NET_PROFILES 2\n"));
  }

  void chartsShapeProfiles() {
    const Driver driver;
    driver.open(doubling("1,4096"));
    driver.click("Shapes");
    driver.click("Free the batch");
    driver.settle();
    QTest::qWait(1);
    driver.click("Add");
    driver.click("Add");
    QAbstractItemModel& grid = *driver.find<QTableView>("Shape profiles").model();
    QCOMPARE(grid.headerData(0, Qt::Horizontal), "batch");
    QCOMPARE(grid.index(1, 0).data(), 2);
    grid.setData(grid.index(1, 0), 16);
    driver.click("Measure All");
    driver.settle();
    const Sweeper& sweeper = driver.workbench().sweeper;
    QVERIFY2(sweeper.points().size() == 2, qPrintable(driver.notice().text));
    QVERIFY(sweeper.points()[1].job.recipe.inputShapes.at("x") == (Extents{16, 4096}));
    QVERIFY(driver.find<QWidget>("Chart of the profiles").accessibleDescription().contains("batch=16: "));

    driver.find<QTableView>("Shape profiles").setCurrentIndex(grid.index(1, 0));
    driver.click("Use for the Run");
    QCOMPARE(driver.find<QSpinBox>("batch").value(), 16);
    QVERIFY(!sweeper.isStale());
    driver.click("Save Chart…");
    driver.answerFileDialog(driver.path("chart.svg"));
    driver.settle();
    QVERIFY(readFile(toPath(driver.path("chart.svg"))).contains(">batch=16<"));

    driver.click("Remove");
    QVERIFY(sweeper.isStale());
    driver.command("Undo");
    QCOMPARE(grid.rowCount(), 2);
    QVERIFY(!sweeper.isStale());
  }

  void profilesOnASampleAndShowsATensorInsideACluster() {
    const Driver driver;
    driver.open(doubling("N,3"));
    writeNpy(Tensor::ofFloats({2, 3}, std::vector<float>{1, 2, 3, 4, 5, 6.25}), toPath(driver.path("mine.npy")));
    driver.command("Use Inputs from Files");
    driver.answerFileDialog(driver.path("mine.npy"));
    driver.settle();
    QCOMPARE(driver.find<QSpinBox>("N").value(), 2);
    QVERIFY(!driver.find<QSpinBox>("N").isEnabled());

    driver.clickItem("Original", itemNamed(*driver.document().diagram(), "twice"));
    QTRY_VERIFY(driver.textIn("Inspector").contains("twice"));
    driver.click("Look at the result…");
    driver.settle();
    QVERIFY(driver.textIn("Tensor").contains("float32[2, 3] · 24 B · on the sample mine"));
    QCOMPARE(driver.find<QTableView>("Values").model()->index(1, 2).data(), "12.5");
    QTRY_VERIFY(driver.find<QLabel>("summary").text().startsWith("2 to 12.5"));
    driver.click("Save the tensor");
    driver.answerFileDialog(driver.path("d.pb"));
    driver.settle();
    QCOMPARE(readTensorProto(toPath(driver.path("d.pb"))).tensor.toDoubles().back(), 12.5);

    driver.profile();
    const MeasurementPtr measured = driver.workbench().measurer.latest();
    QCOMPARE(measured->job.inputs.at(0).toDoubles().back(), 6.25);
    QCOMPARE(measured->profile.clusters.size(), 1);
    driver.command("Undo");
    QVERIFY(!driver.document().sample() && driver.find<QSpinBox>("N").isEnabled());
  }

  void refusesASampleThatDoesNotFit() {
    const Driver driver;
    driver.open(doubling("N,3"));
    writeNpy(Tensor::ofFloats({2}, std::vector<float>{1, 2}), toPath(driver.path("short.npy")));
    driver.command("Use Inputs from Files");
    driver.answerFileDialog(driver.path("short.npy"));
    driver.settle();
    QVERIFY2(driver.notice().text.contains("but [2] was given"), qPrintable(driver.notice().text));
    QVERIFY(!driver.document().sample());
  }

  void readsAPictureAsTheDialogSays() {
    const Driver driver;
    driver.open(doubling("1,3,4,4"));
    writePng({8, 8, std::vector<std::uint8_t>(256, 255)}, toPath(driver.path("white.png")));
    driver.click("Shapes");
    driver.click("Choose files…");
    driver.answerFileDialog(driver.path("white.png"));
    driver.settle();
    QCOMPARE(driver.find<QLabel>("notes").text(), "white.png: 8×8 stretched to 4×4, RGB as NCHW, x/255");
    chooseEntry(driver.find<QComboBox>("image-normalize"), "none");
    driver.settle();

    driver.command("Look at the Outputs");
    driver.settle();
    auto& image = driver.find<QWidget>("Image");
    QVERIFY(image.isVisible());
    QTRY_VERIFY(!driver.find<QLabel>("pixel").text().isEmpty());
    const QPointF middle = image.rect().center();
    QMouseEvent move(QEvent::MouseMove, middle, image.mapToGlobal(middle), Qt::NoButton, {}, {});
    QApplication::sendEvent(&image, &move);
    QVERIFY2(driver.find<QLabel>("pixel").text().endsWith("= -510"), qPrintable(driver.find<QLabel>("pixel").text()));
    driver.click("Save the tensor");
    driver.answerFileDialog(driver.path("y"));
    driver.settle();
    QCOMPARE(readBitmap(toPath(driver.path("y.png"))).width, 4);
  }

  void offersValuesInTheContextMenu() {
    const Driver driver;
    driver.open(doubling("2"));
    auto& canvas = driver.find<Canvas>("Original");
    const QPoint point = canvas.rectOf(itemNamed(*driver.document().diagram(), "x")).center().toPoint();
    QContextMenuEvent event(QContextMenuEvent::Mouse, point, canvas.mapToGlobal(point));
    QApplication::sendEvent(&canvas, &event);
    auto* menu = canvas.findChild<QMenu*>();
    QVERIFY(menu->actions().back()->isEnabled());
    menu->actions().back()->trigger();
    menu->close();
    driver.settle();
    QVERIFY(driver.textIn("Tensor").contains("x\nfloat32[2] · 8 B · on generated inputs"));
  }

  void showsStringsSequencesAndEmptyTensors() {
    const Driver driver;
    const Tensor words = Tensor::ofStrings({2}, std::vector<std::string>{"<b>one</b>", "two\nlines"});
    const Tensor sequence =
        Tensor::holding(Container::Sequence, ElementType::String, {words, Tensor::ofStrings({0}, {})});
    openTensorDialog(&driver.window(), driver.workbench().exporter, {{"s", sequence}}, {}, "auto");
    const QAbstractItemModel& grid = *driver.find<QTableView>("Values").model();
    QCOMPARE(grid.index(0, 0).data(), "<b>one</b>");
    QCOMPARE(grid.index(0, 1).data(), "two↵lines");
    chooseEntry(driver.find<QComboBox>("Which tensor"), "s[1]");
    QVERIFY(driver.textIn("Tensor").contains("It is empty."));
  }
};

FUSESCOPE_TEST(InputsTest)

}  // namespace fusescope::ui

#include "inputs_test.moc"
