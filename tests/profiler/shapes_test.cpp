#include <QTest>

#include "model/lowering.h"
#include "optimizer/input_options.h"
#include "optimizer/rewrite/rewrite.h"
#include "profiler/dimensions.h"
#include "profiler/settling.h"
#include "tests/support/failures.h"
#include "tests/support/models.h"
#include "tests/support/recipes.h"
#include "tests/support/registry.h"

namespace fusescope {

/// Open dimensions, shape profiles, and inputs that are made up to suit them.
class ShapesTest : public QObject {
  Q_OBJECT

  /// A model with these inputs, whose first is `x`, that does next to nothing.
  static Model modelTaking(const QString& inputs) {
    return test::modelOf("g (" + inputs.toStdString() + ") => (int64 y) { y = Size(x) }");
  }

  /// The shapes of each profile, or of the one run.
  static QString shapesFor(const Model& source, const QString& settings) {
    const Recipe recipe = settleShapes(source, test::withSettings({}, settings));
    const Model model = applyEdits(source, recipe.edits);
    std::vector<InputShapes> runs;
    runs.reserve(recipe.shaping.profiles.size());
    for (const ShapeProfile& profile : recipe.shaping.profiles) runs.push_back(shapesOf(model, recipe, profile));
    if (runs.empty()) runs = {suggestShapes(model, recipe.inputShapes, recipe.shaping)};
    const auto describe = [](const InputShapes& shapes) {
      return joined(shapes, " ", [](const auto& input) { return toString(input.second); });
    };
    return QString::fromStdString(joined(runs, "; ", describe));
  }

  static constexpr auto decoder = R"(int64[batch,sequence] x_ids, float[batch,2,past_sequence_length,4] x,
                                     int64[batch,"past_sequence_length + 1"] y_mask)";

 private slots:
  void bindsShapes_data() {
    QTest::addColumn<QString>("inputs");
    QTest::addColumn<QString>("settings");
    QTest::addColumn<QString>("shapes");
    const auto row = [](const char* name, const char* inputs, const char* settings, const char* shapes) {
      QTest::newRow(name) << inputs << settings << shapes;
    };
    row("ranges", "float[N,3,H,W] x", "input_shape=x:2~8,3,-1,64~128", "[2, 3, 224, 128]");
    row("channels last", "float[N,H,W,3] x", "", "[1, 224, 224, 3]");
    row("stated format", "float[N,A,B,C] x", "input_format=NHWC", "[1, 224, 224, 3]");
    row("no image", "float[N,A,B,C] x", "input_format=ND", "[1, 128, 128, 128]");
    row("batch sizes", "float[N,5] x, float[?] z, float s", "dynamic_batch_size=1,4", "[] [1, 5] [1]; [] [4, 5] [4]");
    row("a fixed batch", "float[1,5] x", "input_shape=x:-1,5 dynamic_batch_size=2,3", "[2, 5]; [3, 5]");
    row("image sizes", "float[1,3,H,W] x", "dynamic_image_size=8,9;10,11", "[1, 3, 8, 9]; [1, 3, 10, 11]");
    row("fixed image sizes", "float[1,7,7,5] x", "input_shape=x:1,-1,-1,5 input_format=NHWC dynamic_image_size=8,9;4,2",
        "[1, 8, 9, 5]; [1, 4, 2, 5]");
    row("as written", "float[?,?] x, float[?] z", "input_shape=z:-1;x:2,-1 dynamic_dims=5,6;7,8",
        "[2, 6] [5]; [2, 8] [7]");
    row("by name", "float[N,S] x", "input_shape=x:3,9 shape_profiles=S=4;N=2;x:1=0", "[3, 4]; [2, 9]; [3, 0]");
    row("unknown rank", "float[] x", "input_shape=x:-1,2 shape_profiles=3;4", "[3, 2]; [4, 2]");
    row("a formula", R"(float[n] x, float["2*n + 1"] z)", "shape_profiles=n=3", "[3] [7]");
    row("a decoder", decoder, "", "[1, 2, 32, 4] [1, 1] [1, 33]");
    row("a longer step", decoder, "shape_profiles=sequence=3,past_sequence_length=5", "[1, 2, 5, 4] [1, 3] [1, 8]");
    row("no past yet", decoder, "input_shape=x:1,2,0,4;x_ids:1,7", "[1, 2, 0, 4] [1, 7] [1, 7]");
    row("a total", "float[1,2,?,4] past, int64[1,?] ids, int64[1,total] x", "", "[1, 1] [1, 2, 32, 4] [1, 33]");
  }
  void bindsShapes() {
    QFETCH(QString, inputs);
    QFETCH(QString, settings);
    QFETCH(QString, shapes);
    QCOMPARE(shapesFor(modelTaking(inputs), settings), shapes);
  }

  void refuses_data() {
    QTest::addColumn<QString>("settings");
    QTest::addColumn<QString>("cause");
    QTest::newRow("out of range") << "input_shape=x:1~4,-1,3 dynamic_batch_size=2,8"
                                  << "outside its input-shape [1~4, -1, 3]";
    QTest::newRow("other rank") << "input_shape=x:-1,3" << "but [-1, 3] was given";
    QTest::newRow("other size") << "input_shape=x:-1,-1,4" << "but [-1, -1, 4] was given";
    QTest::newRow("near name") << "shape_profiles=bacth=2" << "did you mean 'batch'";
    QTest::newRow("too few") << "dynamic_dims=1;2" << "1 size, for 2 open dimensions";
    QTest::newRow("two sizes") << "shape_profiles=batch=1,x:0=2" << "both 1 and 2";
    QTest::newRow("no image") << "dynamic_image_size=1,2;3,4" << "no open image size";
    QTest::newRow("too many") << "vdims=true,true,true" << "2 open dimensions: batch, length";
  }
  void refuses() {
    QFETCH(QString, settings);
    QFETCH(QString, cause);
    VERIFY_FAILS(shapesFor(modelTaking("float[batch,length,3] x"), settings), cause);
  }

  void variableDimensionsAreFixedInTheModel() {
    const Model source = modelTaking("float[A,B,C] x");
    const Recipe recipe =
        settleShapes(source, test::withSettings({}, "rename=x=in input_shape=in:2,3,4 vdims=true,false,7"));
    const GraphPtr graph = applyEdits(source, recipe.edits).graph;
    QCOMPARE(graph->values[graph->inputs[0]].type.toString(), "float32[A, 3, 7]");
    QVERIFY(recipe.inputShapes.at("in") == (Extents{2, 3, 7}));
  }

  void readersDecideSizes() {
    const Model convolution =
        test::modelOf("g (float[N,C,T] x, float[4,5,3] w) => (float[N,8,?] y) { y = Conv<group=2>(x, w) }");
    QVERIFY(suggestShapes(convolution).at("x") == (Extents{1, 10, 128}));
    const Model positions = test::modelOf(R"(g (float[S] x, float[77] table) => (float[S] y) <int64[1] zero = {0}>
        { s = Shape(x) p = Slice(table, zero, s) y = Add(x, p) })");
    QVERIFY(suggestShapes(positions, {}, test::withSettings({}, "input_shape=x:100~200").shaping).at("x") ==
            Extents{100});
    const Model tokens = test::modelOf(R"(g (float[seq] x, float[77] table) => (float[seq] y) <int64[1] zero = {0}>
        { s = Shape(x) p = Slice(table, zero, s) y = Add(x, p) })");
    QVERIFY(suggestShapes(tokens).at("x") == Extents{77});
  }

  void generatesByName_data() {
    QTest::addColumn<QString>("inputs");
    QTest::addColumn<QList<double>>("last");
    const auto row = [](const char* name, const QString& inputs, const QList<double>& last) {
      QTest::newRow(name) << inputs << last;
    };
    const QString step = "float[1,2,past,4] x, int64[1,3] input_ids, ";
    row("positions", step + "int64[1,3] position_ids", {32, 33, 34});
    row("token types", step + "int64[1,3] token_type_ids", {0, 0, 0});
    row("past length", step + "int32[1] past_sequence_length", {32});
    row("total length", step + "int32 total_sequence_length", {35});
    row("last positions", step + "int32[1] seqlens_k", {34});
    row("lengths", "float[2,9] a, float[2,T,200] x, int64[2] x_lens", {128, 128});
    row("float mask", "float[1] x, float[2] attentionMask", {1, 1});
    row("factors", "float[1] x, float[3] scales", {1, 1, 1});
    row("sample rate", "float[1] x, int64 sr", {16000});
    row("image size", "float[1,3,6,8] x, int64[1,2] orig_target_sizes", {6, 8});
    row("empty", "float[0,3] x", {});
  }
  void generatesByName() {
    QFETCH(QString, inputs);
    QFETCH(QList<double>, last);
    const Model model = modelTaking(inputs);
    const std::vector<double> values = seededInputs(model, suggestShapes(model)).back().toDoubles();
    QCOMPARE(QList<double>(values.begin(), values.end()), last);
  }

  void generatesByUse_data() {
    QTest::addColumn<QString>("graph");
    QTest::addColumn<QString>("result");
    const auto row = [](const char* name, const char* inputs, const char* nodes, const char* result) {
      QTest::newRow(name) << QString("g (float[2,3,4] x, %1) => (float[] y) { %2 }").arg(inputs, nodes) << result;
    };
    row("a shape", "int64[2] a", "y = Reshape(x, a)", "float32[1, 24]");
    row("a converted shape", "int32[3] a", "s = Cast<to=7>(a) y = Reshape(x, s)", "float32[2, 3, 4]");
    row("parts", "int64[2] a", "z, y = Split<axis=1>(x, a)", "float32[2, 2, 4]");
    row("a slice", "int64[2] a, int64[2] b, int64[2] c", "y = Slice(x, a, b, c)", "float32[2, 3, 4]");
    row("axes", "int64[2] a", "y = ReduceSum(x, a)", "float32[1, 1, 4]");
    row("scales", "float[3] a", "y = Resize(x, , a)", "float32[2, 3, 4]");
    row("a range", "float a, float b, float c", "y = Range(a, b, c)", "float32[8]");
    row("indices", "int64[2,50,4] a", "y = GatherElements<axis=1>(x, a)", "float32[2, 50, 4]");
    row("roots", "float[50] a", "y = Sqrt(a)", "float32[50]");
  }
  void generatesByUse() {
    QFETCH(QString, graph);
    QFETCH(QString, result);
    const Model model = test::modelOf(graph.toStdString());
    const Tensor output = evaluateModel(model, seededInputs(model, {})).at(0);
    QCOMPARE(output.describe(), result);
    QVERIFY(std::ranges::all_of(output.toDoubles(), [](double value) { return qIsFinite(value); }));
  }

  void findsATableInABody() {
    const Model model = test::modelOf(R"(g (int64[200] x, bool c, float[3] table) => (float[200] y) { y = If(c) <
        then_branch = a () => (float[200] p) { p = Gather(table, x) },
        else_branch = b () => (float[200] q) { q = Cast<to=1>(x) }> })");
    const std::vector<std::int64_t> ids = seededInputs(model, {})[0].toIntegers();
    QCOMPARE(std::ranges::min(ids), 0);
    QCOMPARE(std::ranges::max(ids), 2);
  }

  void groupedAttentionGetsItsLengths() {
    const Model model = test::modelOf(R"(g (float[2,3,8] q, float[2,1,5,4] k, int32[2] a, int32 b) => (float[2,3,8] y)
        { y = custom.GroupQueryAttention(q, , , k, k, a, b) })");
    const std::vector<Tensor> inputs = seededInputs(model, {});
    QVERIFY(inputs[2].toIntegers() == (Extents{7, 7}));
    QVERIFY(inputs[3].toIntegers() == Extents{8});
  }

  void generatesStringsAndContainers() {
    const Model model = modelTaking("string[2,N] x, seq(float[2,3]) items, optional(int64[2]) maybe");
    VERIFY_FAILS(seededInputs(model, {{"x", {2, 5}}, {"items", {2, 3}}}), "their shapes only from --inputs");
    const std::vector<Tensor> inputs = seededInputs(model, {{"x", {2, 5}}});
    QCOMPARE(inputs[0].toStrings().size(), 10);
    QVERIFY(!inputs[0].toStrings()[0].empty());
    QCOMPARE(inputs[1].describe(), "a sequence of 3 float32 items");
    QCOMPARE(inputs[1].items()[2].describe(), "float32[2, 3]");
    QCOMPARE(inputs[2].container(), Container::Optional);
    QCOMPARE(inputs[2].describe(), "int64[2]");
  }
};

FUSESCOPE_TEST(ShapesTest)

}  // namespace fusescope

#include "shapes_test.moc"
