#include <QProcess>
#include <QTest>
#include <QXmlStreamReader>

#include "model/system/files.h"
#include "model/units.h"
#include "optimizer/rewrite/rewrite.h"
#include "renderers/charts/histogram.h"
#include "renderers/charts/treemap.h"
#include "renderers/colouring.h"
#include "renderers/export.h"
#include "tests/renderers/diagrams.h"
#include "tests/support/failures.h"
#include "tests/support/large_graphs.h"
#include "tests/support/registry.h"
#include "tests/support/scratch_folder.h"

namespace fusescope::test {
namespace {

Picture expanded(const Model& model, Overlay overlay = {}) {
  const DiagramPtr diagram = diagramOf(model);
  return {diagram, Folds::allOpen(*diagram), std::move(overlay)};
}

/// What its <text> elements hold; nothing if it is not well-formed.
QStringList textsOf(const QByteArray& svg) {
  QStringList texts;
  QXmlStreamReader reader(svg);
  while (!reader.atEnd()) {
    if (reader.readNext() == QXmlStreamReader::StartElement && reader.name() == u"text")
      texts += reader.readElementText();
  }
  return reader.hasError() ? QStringList() : texts;
}
QStringList textsOf(const Picture& picture) { return textsOf(QByteArray::fromStdString(toSvg(picture))); }

/// Conv and Relu are one cluster.
Series timesOfStemAndHead(Series::Source source = Series::Source::Measured) {
  return {"Time", Series::Unit::Milliseconds, source, {{6, {{{0}}, {{1}}}}, {2, {{{3}}}}}};
}

class PictureTest : public QObject {
  Q_OBJECT

 private slots:
  void formatsFigures() {
    QCOMPARE(formatCount(4.089e9), "4.09 G");
    QCOMPARE(formatCount(999'700), "1.00 M");
    QCOMPARE(formatBytes(1000), "0.98 KiB");
    QCOMPARE(formatMilliseconds(0.048), "48.0 µs");
    QCOMPARE(formatInteger(-123'456), "-123,456");
    QCOMPARE(formatPercent(0.0001), "<0.1%");
  }

  void heatChangesSteadilyInLightness() {
    for (const Theme* theme : {&Theme::light(), &Theme::dark()}) {
      for (const HeatScale scale : {HeatScale::Warm, HeatScale::Cool, HeatScale::Grey}) {
        const auto grey = [&](int step) { return qGray(theme->heat(step / 10.0, scale).rgb()); };
        for (int step = 0; step < 10; ++step) QCOMPARE(grey(step + 1) > grey(step), theme->isDark);
      }
    }
  }

  void drawsHostileNamesAsText_data() {
    QTest::addColumn<QByteArray>("name");
    QTest::addColumn<QString>("shown");
    QTest::newRow("markup") << QByteArray("</text><b>&amp;") << "</text><b>&amp;";
    // NOLINTNEXTLINE(modernize-raw-string-literal): moc cannot read a quote in a raw string
    QTest::newRow("DOT") << QByteArray("\"]; a -> b \\N {\\") << "\"]; a -> b \\N {\\";
    QTest::newRow("not UTF-8") << QByteArray("a\xff") << "a�";
    QTest::newRow("controls") << QByteArray("a\0\n\x1b", 4) << "a���";
    QTest::newRow("other scripts") << QByteArray("層😀") << "層😀";
    QTest::newRow("huge") << QByteArray(1'000'000, 'x') << QString(12, 'x') + "…" + QString(23, 'x');
    QTest::newRow("empty") << QByteArray() << "(no name)";
  }
  void drawsHostileNamesAsText() {
    QFETCH(QByteArray, name);
    QFETCH(QString, shown);
    const Picture picture = expanded(edited(chainModel(3), [&](Graph& graph) {
      for (Value& value : graph.values) value.name = name.toStdString();
      graph.nodes[0].name = graph.nodes[1].name = name.toStdString() + "/x";
      graph.nodes[2].op = name.toStdString();
    }));
    QVERIFY(textsOf(picture).contains(shown));
    QVERIFY(QString::fromStdString(toText(picture)).contains(shown));

    QProcess dot;
    dot.start("dot", {"-Tsvg"});
    dot.write(QByteArray::fromStdString(toDot(picture)));
    dot.closeWriteChannel();
    QVERIFY(dot.waitForFinished());
    QVERIFY(textsOf(dot.readAllStandardOutput()).contains(shown));
  }

  void writesEachFormat_data() {
    QTest::addColumn<QString>("extension");
    QTest::addColumn<QString>("start");
    QTest::newRow("SVG") << "svg" << "<?xml";
    QTest::newRow("PNG") << "PNG" << "\u0089PNG";
    QTest::newRow("PDF") << "pdf" << "%PDF";
    QTest::newRow("DOT") << "dot" << "digraph";
    QTest::newRow("text") << "txt" << "input x (float32) -> x [batch, 3, 8, 8]\nstem (2 nodes";
  }
  void writesEachFormat() {
    QFETCH(QString, extension);
    QFETCH(QString, start);
    const ScratchFolder folder;
    const auto file = folder / ("graph." + extension.toStdString());
    exportPicture({diagramOf(stemAndHead())}, file);
    QVERIFY(QString::fromLatin1(readFile(file)).startsWith(start));
  }

  void refusesOtherFormats() { VERIFY_FAILS(requirePictureFormat("graph.jpg"), "must end in .svg"); }

  void drawsAnEmptyGraph() {
    const Picture picture = expanded({.graph = std::make_shared<Graph>()});
    QCOMPARE(toImage(picture).pixelColor(1, 1), Theme::light().canvas);
  }

  void paintsHeatOnTheCards() {
    const Picture picture = expanded(stemAndHead(), {.heat = timesOfStemAndHead()});
    const QImage image = toImage(picture);
    const ScenePtr scene = layOut(picture.diagram, *picture.folds);
    const auto colorOfCard = [&](const QString& title) {
      const QPointF inside = scene->rectOf(itemTitled(*picture.diagram, title)).topLeft() + QPointF(6, 15);
      return image.pixelColor((inside * 2).toPoint() +
                              QPoint(0, image.height() - qRound(2 * scene->bounds().height())));
    };
    QCOMPARE(colorOfCard("Conv"), Theme::light().heat(1));
    QCOMPARE(colorOfCard("Relu"), Theme::light().heat(1));
    QCOMPARE(colorOfCard("ArgMax"), Theme::light().heat(2.0 / 6));
    QCOMPARE(colorOfCard("Flatten"), Theme::light().surface);
  }

  void aFoldedBlockShowsItsSums() {
    const Series memory{"Memory", Series::Unit::Bytes, Series::Source::Measured, {{1024, {{{0}}}}, {1024, {{{1}}}}}};
    const DiagramPtr diagram = diagramOf(stemAndHead());
    const QStringList texts =
        textsOf({diagram, Folds::toDepth(*diagram, 0), {.heat = timesOfStemAndHead(), .aside = memory}});
    QVERIFY2(texts.join('|').contains("stem|6.00 ms|2 nodes|2.00 KiB|3.89 K MACs · 108 params"),
             qPrintable(texts.join('|')));
  }

  void onlyFreshMeasurementsAreWarm() {
    const Picture picture = expanded(stemAndHead(), {.heat = timesOfStemAndHead(Series::Source::Imported)});
    const ScenePtr scene = layOut(picture.diagram, *picture.folds);
    QCOMPARE(Colouring(*scene, {.heat = timesOfStemAndHead()}).scale(), HeatScale::Warm);
    QCOMPARE(Colouring(*scene, {.heat = timesOfStemAndHead(), .stale = true}).scale(), HeatScale::Grey);
    QCOMPARE(Colouring(*scene, {.count = Overlay::Count::Macs}).scale(), HeatScale::Cool);
    QCOMPARE(Colouring(*scene, picture.overlay).scale(), HeatScale::Cool);
    QVERIFY(textsOf(picture).contains("6.00 ms"));
    QVERIFY(textsOf(picture).contains("imported"));
  }

  void aGradientsTimeIsNotItsLayers() {
    const Model model = withSeededWeights(modelOf(R"(g (float[1,3,8,8] x, float[4,3,3,3] w) => (float[1,4,6,6] y)
        { ["/stem/Conv"] c = Conv(x, w)  ["/stem/Relu"] y = Relu(c) })"));
    const DiagramPtr diagram = diagramOf(applyEdits(model, {.training = true}));
    Series times = timesOfStemAndHead();
    times.figures = {{.value = 2, .nodes = {{{0}}}, .pass = "fwd"}, {.value = 5, .nodes = {{{0}}}, .pass = "fil"}};
    const QString texts = textsOf({diagram, Folds::toDepth(*diagram, 0), {.heat = times}}).join('|');
    QVERIFY2(texts.contains("stem|2.00 ms") && texts.contains("gradients|5.00 ms"), qPrintable(texts));
  }

  void marksReachTheBlocksAroundThem() {
    const DiagramPtr diagram = diagramOf(stemAndHead());
    const Colouring colouring(*layOut(diagram, Folds::toDepth(*diagram, 0)), {.marks = {{{{1}}, Mark::Added}}});
    QCOMPARE(colouring.markOf(itemTitled(*diagram, "stem")), Mark::Added);
    QCOMPARE(colouring.markOf(itemTitled(*diagram, "head")), Mark::None);
  }

  void readsASeries_data() {
    QTest::addColumn<QByteArray>("csv");
    QTest::addColumn<QString>("read");
    QTest::newRow("plain") << QByteArray("/stem/Relu,1.5\n") << "figures: 1=1.5";
    QTest::newRow("header, BOM and CRLF")
        << QByteArray("\xef\xbb\xbfnode,Energy\r\n\r\n/stem/Relu, -2e3 \r\n") << "Energy: 1=-2000";
    QTest::newRow("UTF-16") << QByteArray(
                                   "\xff\xfe"
                                   "c\0\t\0"
                                   "1\0",
                                   8)
                            << "figures: 2=1";
    QTest::newRow("an output and a path") << QByteArray("c\t1\n3\t2") << "figures: 2=1 3=2";
    QTest::newRow("decimal commas") << QByteArray("Run 7\nNode;ms\na;1.234,5\n\"b\";0,25\n") << "ms: 0=1234.5 1=0.25";
    QTest::newRow("more columns") << QByteArray(",name,op,ms\n0,b,Relu,7\n1,c,Flatten,\n") << "ms: 1=7";
    QTest::newRow("names last") << QByteArray("ms,node\n7.5,b\n") << "ms: 1=7.5";
    QTest::newRow("a stranger") << QByteArray("a,1\nghost,2\n") << "figures: 0=1 ?ghost";
    QTest::newRow("a word") << QByteArray("a,1\nb,fast\n") << "line 2: 'fast' is not a number";
    QTest::newRow("ambiguous") << QByteArray("a;1,234\n") << "line 1: '1,234'";
    QTest::newRow("another model") << QByteArray("ghost,2\n") << "no row has the name";
    QTest::newRow("empty") << QByteArray() << "no row has the name";
  }
  void readsASeries() {
    QFETCH(QByteArray, csv);
    QFETCH(QString, read);
    const ScratchFolder folder;
    writeFile(folder / "figures.csv", csv.toStdString());
    if (!read.contains('=')) {
      VERIFY_FAILS(readSeries(folder / "figures.csv", stemAndHead()), read);
      return;
    }
    const auto [series, unknownNames] = readSeries(folder / "figures.csv", stemAndHead());
    std::string text = series.title.toStdString() + ":";
    for (const Series::Figure& figure : series.figures)
      text += formatted(" {}={}", figure.nodes.front().toString(), figure.value);
    for (const std::string& name : unknownNames) text += " ?" + name;
    QCOMPARE(QString::fromStdString(text), read);
  }

  void aTreemapSharesOutItsArea() {
    const DiagramPtr diagram = diagramOf(layeredModel(140, true));
    Treemap treemap(*diagram, Treemap::Measure::Macs, Treemap::Grouping::ByBlock);
    const QRectF area(10, 20, 350, 200);
    treemap.layOut(area);
    QCOMPARE(treemap.tiles().size(), 7);
    for (const Treemap::Tile& tile : treemap.tiles()) {
      QCOMPARE(tile.rect.width() * tile.rect.height(), 10'000.0);
      QVERIFY(area.contains(tile.rect.adjusted(0.01, 0.01, -0.01, -0.01)));
      QCOMPARE(treemap.tileAt(tile.rect.center()), &tile);
    }
    const Treemap byOperator(*diagram, Treemap::Measure::Macs, Treemap::Grouping::ByOperator);
    QCOMPARE(byOperator.tiles().front().label + " " + byOperator.tiles().front().figure, "MatMul 32.3 K · 100%");
  }

  void describesAHistogramsBin() {
    const WeightStatistics statistics{.min = -1, .max = 3, .histogram = {5, 1204, 0, 1}};
    QCOMPARE(describeHistogramAt({30, 10}, {0, 0, 100, 90}, statistics), "0 to 1: 1,204 values");
  }
};

FUSESCOPE_TEST(PictureTest)

}  // namespace
}  // namespace fusescope::test

#include "picture_test.moc"
