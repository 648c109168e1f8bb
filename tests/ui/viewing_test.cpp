#include <QDockWidget>
#include <QDropEvent>
#include <QLabel>
#include <QLineEdit>
#include <QMenu>
#include <QMimeData>
#include <QPushButton>
#include <QSettings>
#include <QSpinBox>
#include <QTableView>
#include <QTest>
#include <QTextDocumentFragment>
#include <QToolButton>

#include "model/onnx_file.h"
#include "model/system/files.h"
#include "model/tensor_file.h"
#include "tests/support/models.h"
#include "tests/support/registry.h"
#include "tests/ui/driver.h"
#include "ui/style/appearance.h"
#include "ui/widgets/strings.h"

namespace fusescope::ui {

/// Looking at a model, and editing what it takes and gives.
class ViewingTest : public QObject {
  Q_OBJECT

 private slots:
  void cleanup() { QSettings().clear(); }

  void linksTheSelectionAcrossViews() {
    const Driver driver;
    driver.open(convolutionAndNorm());
    driver.show(Views::View::SideBySide);
    const auto& original = driver.find<Canvas>("Original");
    const auto& dfp = driver.find<Canvas>("DFP");
    QVERIFY(original.isVisible() && dfp.isVisible());

    // From a node to the cluster that it was folded into.
    driver.clickItem("Original", itemNamed(*original.diagram(), "norm"));
    QCOMPARE(dfp.selection(), original.selection());
    const auto& table = driver.find<QTreeView>("Clusters");
    QCOMPARE(table.selectionModel()->selectedRows().size(), 1);
    QVERIFY(table.currentIndex().siblingAtColumn(1).data().toString().contains("Conv"));
    QCOMPARE(driver.find<QTreeView>("Outline").currentIndex().data(), "BatchNormalization");

    // From a cluster to all its nodes, also in a view that was hidden at the time.
    const int cluster = driver.workbench().planner.clustersOf(driver.document().selection()).front();
    driver.settle();
    driver.clickItem("DFP", dfp.diagram()->itemOfCluster(cluster));
    const std::vector<NodePath>& origins = driver.workbench().planner.plan()->clusters[cluster].origins;
    QCOMPARE_GE(origins.size(), 3U);
    QCOMPARE(original.selection(), origins);
    driver.show(Views::View::Optimized);
    const auto& optimized = driver.find<Canvas>("Optimized");
    QCOMPARE(optimized.selection(), origins);
    QVERIFY(!std::ranges::contains(optimized.diagram()->items, "BatchNormalization", &Diagram::Item::title));
  }

  void outlineAndSearchRevealWhatIsFolded() {
    const Driver driver;
    driver.openSample("Small transformer");
    const auto& canvas = driver.find<Canvas>("Original");
    driver.command("Fold All");
    driver.settle();

    QTest::keySequence(&driver.window(), QKeySequence::Find);
    QTest::keyClicks(QApplication::focusWidget(), "op:Softmax\r\r");
    driver.settle();
    QCOMPARE(driver.find<QTreeView>("Matches").model()->rowCount(), 4);
    const ItemId second = itemNamed(*canvas.diagram(), "/encoder/layer.1/attention/Softmax");
    QCOMPARE(canvas.currentItem(), second);
    QCOMPARE(canvas.folds().shownFor(*canvas.diagram(), second), second);
    QTRY_VERIFY(canvas.rect().contains(canvas.rectOf(second).center().toPoint()));

    QTest::keyClick(&driver.find<QLineEdit>("Search"), Qt::Key_Escape);
    auto& outline = driver.find<QTreeView>("Outline");
    QVERIFY(outline.isVisible());
    Driver::clickRow(outline, rowShowing(outline, "embeddings"));
    QCOMPARE(canvas.diagram()->items[canvas.currentItem()].title, "embeddings");
  }

  void outlineOffersTheCommandsOnARow() {
    const Driver driver;
    driver.openSample("Small transformer");
    auto& outline = driver.find<QTreeView>("Outline");
    const QPoint point = outline.visualRect(rowShowing(outline, "embeddings")).center();
    QContextMenuEvent event(QContextMenuEvent::Mouse, point, outline.viewport()->mapToGlobal(point));
    QApplication::sendEvent(outline.viewport(), &event);
    auto* menu = outline.findChild<QMenu*>();
    QVERIFY(menu);
    const QList<QAction*> actions = menu->actions();
    const auto cut = std::ranges::find_if(actions, [](const QAction* each) { return each->text().contains("Cut"); });
    QVERIFY(cut != actions.end());
    (*cut)->trigger();
    menu->close();
    driver.settle();
    const auto& kept = driver.document().recipe().edits.keptNodes;
    QVERIFY(!kept.empty());
    for (const auto& [path, name] : kept) QVERIFY2(name.contains("embeddings"), name.c_str());
  }

  void inspectsAttributesDocumentationAndWeights() {
    const Driver driver;
    driver.open(convolutionAndNorm());
    driver.clickItem("Original", itemNamed(*driver.document().diagram(), "conv"));
    QTRY_VERIFY(driver.textIn("Inspector").contains("group\n1 (default)"));
    QVERIFY(driver.textIn("Inspector").contains("The convolution operator"));
    QVERIFY(driver.textIn("Inspector").contains("float32[1, 4, 6, 6]"));
    QTRY_VERIFY(driver.textIn("Inspector").contains("NaNs 0"));

    const Graph& graph = *driver.document().model().graph;
    const Tensor weight = *std::ranges::find(graph.values, "w", &Value::name)->weight;
    driver.click("Save as .npy…");
    driver.answerFileDialog(driver.path("w.npy"));
    driver.settle();
    QCOMPARE(readNpy(toPath(driver.path("w.npy"))).toDoubles(), weight.toDoubles());

    driver.click("Values…");
    const QAbstractItemModel& grid = *driver.find<QTableView>("Values").model();
    QCOMPARE(grid.headerData(4, Qt::Vertical), "[0, 1, 1, 0]");
    QCOMPARE(grid.index(4, 2).data(), QString::number(weight.toDoubles()[14], 'g', 6));
  }

  void listsProblemsOneClickFromTheirNodes() {
    const Driver driver;
    driver.open(test::modelOf("g (float[2,3] x, float[4,5] z) => (float[2,5] y) { r = Relu(x)\n y = MatMul(r, z) }"));
    auto& problems = driver.find<QTreeView>("Problems");
    QTRY_VERIFY(problems.model()->rowCount() > 0);
    driver.find<QTabBar>("Clusters and Problems panels").setCurrentIndex(1);
    Driver::clickRow(problems, problems.model()->index(0, 1));
    QCOMPARE(driver.find<Canvas>("Original").selection(), std::vector{NodePath{{1}}});
  }

  void comparesTwoModels() {
    const Driver driver;
    driver.open(test::modelOf(
        "g (float[8] x) => (float[8] y) { [a] p = Relu(x)\n [b] q = LeakyRelu<alpha=0.1>(p)\n [c] y = Neg(q) }"));
    writeModel(test::modelOf("g (float[8] x) => (float[8] y) { [new] n = Neg(x)\n [a] p = Relu(n)\n"
                             "[b] q = LeakyRelu<alpha=0.2>(p)\n [c] y = Neg(q) }"),
               toPath(driver.path("b.onnx")));
    driver.command("Compare With");
    driver.answerFileDialog(driver.path("b.onnx"));
    driver.settle();
    QCOMPARE(driver.views().view(), Views::View::Compare);
    const QString summary = driver.textIn("Comparison");
    QVERIFY2(
        summary.contains("1 added, 0 removed") && summary.contains("Off by up to") && summary.contains("Latency of B"),
        qPrintable(summary));

    const auto& a = driver.find<Canvas>("Original");
    const auto& b = driver.find<Canvas>("Compared");
    QVERIFY(std::ranges::contains(b.picture().overlay.marks, std::pair(NodePath{{0}}, Mark::Added)));
    driver.clickItem("Compared", itemNamed(*b.diagram(), "b"));
    QCOMPARE(b.selection(), std::vector{NodePath{{2}}});
    QCOMPARE(a.selection(), std::vector{NodePath{{1}}});
    QVERIFY(driver.textIn("Inspector").contains("alpha\n0.2"));

    auto& differences = driver.find<QTreeView>("Differences");
    Driver::clickRow(differences, rowShowing(differences, "Added"));
    QCOMPARE(b.selection(), std::vector{NodePath{{0}}});
    QVERIFY(a.selection().empty());

    driver.click("Close comparison");
    driver.settle();
    QVERIFY(!b.isVisible() && a.picture().overlay.marks.empty());
  }

  void cutsOutTheSelection() {
    const Driver driver;
    driver.openSample("Small CNN");
    auto& outline = driver.find<QTreeView>("Outline");
    Driver::clickRow(outline, rowShowing(outline, "mixed"));
    const std::size_t selected = driver.document().selection().nodes.size();
    driver.command("Cut Out");
    driver.settle();
    QCOMPARE(driver.document().model().graph->nodes.size(), selected);
    driver.profile();
    QVERIFY2(driver.workbench().measurer.latest(), qPrintable(driver.notice().text));
    driver.command("Undo");
    QCOMPARE(driver.document().model().graph, driver.document().source().graph);
  }

  void renamesAndFixesAnInput() {
    const Driver driver;
    driver.openSample("Small transformer");
    driver.show(Views::View::Model);
    const auto edit = [&](const QString& input, const QString& field, const QString& text) {
      driver.click(input);
      driver.find<QLineEdit>(field).setText(text);
      driver.acceptDialog();
      driver.settle();
    };
    edit("input_ids int64[batch, sequence]", "Name", "tokens");
    edit("tokens int64[batch, sequence]", "Axis 1", "32");
    const Graph& graph = *driver.document().model().graph;
    QCOMPARE(graph.values[graph.outputs.front()].type.toString(), "float32[batch, 32, 128]");
    QCOMPARE(driver.window().findChild<QSpinBox*>("sequence"), nullptr);

    edit("tokens int64[batch, 32]", "Name", "attention_mask");  // is taken
    QCOMPARE(driver.notice().kind, Notice::Kind::Error);
    QCOMPARE(driver.document().undoStack().count(), 2);
    edit("tokens int64[batch, 32]", "Axis 1", "sequence");
    QVERIFY((driver.document().recipe().edits == Edits{.renames = {{"input_ids", "tokens"}}}));
  }

  void coloursByCountsAndByADroppedFile() {
    const Driver driver;
    writeModel(convolutionAndNorm(), toPath(driver.path("a & b.onnx")));
    drop(driver, driver.path("a & b.onnx"));
    const auto& canvas = driver.find<Canvas>("Original");
    driver.command("Parameters");
    driver.settle();
    QCOMPARE(canvas.picture().overlay.count, Overlay::Count::Parameters);

    writeFile(toPath(driver.path("scores.csv")), "node,score\nconv,3\nghost,1\n");
    drop(driver, driver.path("scores.csv"));
    QCOMPARE(canvas.picture().overlay.heat->figures.at(0).value, 3);
    QVERIFY(driver.notice().text.contains("ghost"));
  }

  void offersToReloadAndKeepsTheRecipe() {
    const Driver driver;
    driver.open(convolutionAndNorm());
    driver.toggleFusion("bias");
    writeModel(test::modelOf("g (float[2] x) => (float[2] y) { y = Relu(x) }"), toPath(driver.path("model.onnx")));
    QTRY_COMPARE(driver.notice().actionText, "Reload");
    driver.click("Reload");
    driver.settle();
    QCOMPARE(driver.document().model().graph->nodes.size(), 1U);
    QVERIFY(!driver.document().recipe().allows("bias"));
  }

  void remembersThemeDocksAndRecentFiles() {
    {
      const Driver driver;
      driver.openSample("Small CNN");
      QTest::keySequence(&driver.window(), QKeySequence("Ctrl+K"));
      QTest::keyClicks(&driver.find<QLineEdit>("Command"), "theme dark\r");
      QVERIFY(driver.find<Canvas>("Original").picture().theme.isDark);
      driver.click("Close Fusion");
      driver.window().close();
    }
    QCOMPARE(QSettings().value("appearance/mode").toInt(), static_cast<int>(Appearance::Mode::Dark));
    const Driver driver;
    driver.click(fromPath(cacheFolder() / "samples" / "small_cnn.onnx"));
    driver.settle();
    QVERIFY(driver.find<QDockWidget>("Inspector dock").isVisible());
    QVERIFY(!driver.find<QDockWidget>("Fusion dock").isVisible());
    driver.command("Reset the Layout");
    QVERIFY(driver.find<QDockWidget>("Fusion dock").isVisible());
    driver.command("Follow the System");
  }

  void showsAModelsTextAsText() {
    const std::string markup = "<b>bold</b><img src='x'>";
    Model model = convolutionAndNorm();
    Graph graph = *model.graph;
    for (Node& node : graph.nodes) node.name = markup + "\xff\n" + std::string(100'000, 'x');
    for (Value& value : graph.values) value.name = markup + value.name;
    model.graph = std::make_shared<const Graph>(std::move(graph));
    model.metadata = {{markup, markup}};
    const Driver driver;
    driver.open(model);
    driver.document().select({.nodes = {NodePath{{0}}}});
    driver.show(Views::View::Model);
    QCOMPARE(driver.window().size(), QSize(1600, 1000));

    const auto isLiteral = [](const QString& toolTip) {
      return !toolTip.contains("bold") ||
             QTextDocumentFragment::fromHtml(toolTip).toPlainText().contains("<b>bold</b>");
    };
    QVERIFY(driver.textIn("Inspector").contains(shown(markup)));
    for (const QLabel* label : driver.window().findChildren<QLabel*>()) {
      QVERIFY(!label->text().contains("bold") || label->textFormat() == Qt::PlainText);
    }
    for (const QWidget* widget : driver.window().findChildren<QWidget*>()) QVERIFY(isLiteral(widget->toolTip()));
    for (const QTreeView* view : driver.window().findChildren<QTreeView*>()) {
      for (int column = 0; column < 2; ++column)
        QVERIFY(isLiteral(view->model()->index(0, column).data(Qt::ToolTipRole).toString()));
    }
  }

  void namesEveryControl() {
    const Driver driver;
    driver.openSample("Small transformer");
    for (const QWidget* widget : driver.window().findChildren<QWidget*>()) {
      if (!widget->isVisible() || !(widget->focusPolicy() & Qt::TabFocus) || widget->focusProxy()) continue;
      const auto* button = qobject_cast<const QAbstractButton*>(widget);
      QVERIFY2(!widget->accessibleName().isEmpty() || (button && !button->text().isEmpty()),
               widget->metaObject()->className());
    }
    QCOMPARE(driver.find<QPushButton>("Profile").toolTip(), "Profile (Ctrl+R)");
  }

 private:
  static Model convolutionAndNorm() {
    return test::withSeededWeights(test::modelOf(R"(
        g (float[1,2,8,8] x, float[4,2,3,3] w, float[4] s) => (float[1,4,6,6] y) <float[4] v = {1, 2, 3, 4}> {
          [conv] c = Conv(x, w)
          [norm] n = BatchNormalization(c, s, s, s, v)
          [relu] y = Relu(n)
        })"));
  }

  static void drop(const Driver& driver, const QString& file) {
    QMimeData data;
    data.setUrls({QUrl::fromLocalFile(file)});
    QDragEnterEvent enter({5, 5}, Qt::CopyAction, &data, Qt::LeftButton, {});
    QDropEvent release({5, 5}, Qt::CopyAction, &data, Qt::LeftButton, {});
    QApplication::sendEvent(&driver.window(), &enter);
    QApplication::sendEvent(&driver.window(), &release);
    driver.settle();
  }
};

FUSESCOPE_TEST(ViewingTest)

}  // namespace fusescope::ui

#include "viewing_test.moc"
