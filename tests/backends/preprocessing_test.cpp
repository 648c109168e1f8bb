#include <QTest>
#include <algorithm>
#include <array>
#include <cmath>
#include <random>

#include "model/system/files.h"
#include "optimizer/aliases.h"
#include "optimizer/options.h"
#include "optimizer/preprocessing/steps.h"
#include "optimizer/rewrite/rewrite.h"
#include "tests/backends/peer.h"
#include "tests/backends/running.h"
#include "tests/support/failures.h"
#include "tests/support/models.h"
#include "tests/support/registry.h"
#include "tests/support/scratch_folder.h"
#include "tests/support/tensors.h"

namespace fusescope {

/// The nodes are checked against formulas for one pixel, on ONNX Runtime and on our CPU back end.
class PreprocessingTest : public QObject {
  Q_OBJECT

  /// One image of the batch.
  struct Bytes {
    const std::uint8_t* data = nullptr;
    std::int64_t width = 0;
    std::int64_t depth = 0;

    int operator()(int y, int x, int place = 0) const { return data[(((y * width) + x) * depth) + place]; }
    /// Of an image of 8 rows whose chroma follows in pairs.
    [[nodiscard]] int chroma(int y, int x, int place) const { return (*this)(8 + (y / 2), (x / 2 * 2) + place); }
  };
  using Formula = std::function<double(const Bytes& image, int channel, int y, int x)>;

  static Model passing(const std::string& type, int opset = 18) {
    return test::modelOf(formatted("g ({0} x) => ({0} y) {{ y = Identity(x) }}", type), opset);
  }

  static Tensor randomBytes(const Model& model) {
    const Shape shape = model.graph->values[model.graph->inputs[0]].type.shape.value();
    Extents extents;
    for (const Dim& size : shape) extents.push_back(size.number().value_or(2));
    std::mt19937 random(1);
    return Tensor::filled(ElementType::UInt8, extents, [&](std::span<std::byte> bytes) {
      for (std::byte& byte : bytes) byte = static_cast<std::byte>(random());
    });
  }

  static void verify(const Model& model, Recipe recipe, const Formula& formula, bool hasChannelsLast = false) {
    const Model exported = rewriteForExport(model, recipe).model;
    QVERIFY(exported.problems.empty());
    const std::vector inputs{randomBytes(exported)};
    const Extents& given = inputs[0].extents();
    recipe.inputShapes = {{"x", given}};
    for (const Tensor& got :
         {test::peerResults(exported, inputs)[0], test::runPlan(makePlan(model, recipe, test::avx2), inputs)[0]}) {
      const Extents strides = rowMajorStrides(got.extents());
      for (std::int64_t i = 0; const double value : got.toDoubles()) {
        const auto at = [&](int axis) { return static_cast<int>(i / strides[axis] % got.extents()[axis]); };
        const Bytes image{inputs[0].as<std::uint8_t>().data() + (at(0) * inputs[0].size() / given[0]), given[2],
                          given[3]};
        const double want = hasChannelsLast ? formula(image, at(3), at(1), at(2)) : formula(image, at(1), at(2), at(3));
        QVERIFY2(std::abs(value - want) < 1e-3, formatted("element {} is {}, not {}", i, value, want).c_str());
        ++i;
      }
    }
  }

  static Recipe withSteps(const std::string& steps) {
    Recipe recipe;
    setOption(recipe, "preprocess", "x=" + steps);
    return recipe;
  }

  static int level(int sum) { return std::clamp(sum >> 8, 0, 255); }

  /// Between the centres of the pixels, from 12×8 to 7×10.
  static double bilinear(const std::function<double(int, int)>& pixel, int y, int x) {
    const double down = std::clamp(((y + 0.5) * 8 / 10) - 0.5, 0.0, 7.0);
    const double across = std::clamp(((x + 0.5) * 12 / 7) - 0.5, 0.0, 11.0);
    const int top = static_cast<int>(down);
    const int left = static_cast<int>(across);
    const auto row = [&](int at) {
      return std::lerp(pixel(at, left), pixel(at, std::min(left + 1, 11)), across - left);
    };
    return std::lerp(row(top), row(std::min(top + 1, 7)), down - top);
  }

  Recipe imported(const Model& model, std::string_view text, std::vector<Setting> settings = {}) {
    writeFile(m_folder / "steps.cfg", text);
    settings.emplace_back("insert_op_conf", (m_folder / "steps.cfg").string());
    Recipe recipe;
    m_warnings = setOptions(recipe, settings, [&]() -> const Model& { return model; });
    return recipe;
  }

  test::ScratchFolder m_folder;
  std::vector<std::string> m_warnings;

 private slots:
  void takesEveryStepAtAnyOpset_data() {
    QTest::addColumn<int>("opset");
    for (const int opset : {7, 10, 11, 13, 21}) QTest::addRow("opset %d", opset) << opset;
  }
  void takesEveryStepAtAnyOpset() {
    QFETCH(int, opset);
    const Model model = passing("float[batch,3,7,9]", opset);
    const Recipe recipe = withSteps("argb:12x8 crop:3,2 colour:bgr mean:1,20,300 std:2,4,-8 pad:1,2,3,0,-5");
    verify(model, recipe, [](const Bytes& image, int channel, int y, int x) {
      if (y < 2 || x < 1 || x >= 6) return -5.0;
      return (image(y, x + 2, 3 - channel) - std::array{1, 20, 300}[channel]) / std::array{2.0, 4.0, -8.0}[channel];
    });
    verify(model, withSteps("nv21:12x8 crop:1,1"), [](const Bytes& image, int channel, int y, int x) {
      const int luma = (298 * (image(y + 1, x + 1) - 16)) + 128;
      const int u = image.chroma(y + 1, x + 1, 1) - 128;
      const int v = image.chroma(y + 1, x + 1, 0) - 128;
      return level(luma + std::array{409 * v, (-100 * u) - (208 * v), 516 * u}[channel]);
    });
    QCOMPARE(rewriteForExport(model, recipe).model.opset(), opset);

    verify(passing("float[1,3,10,7]", opset), withSteps("bgr:12x8 resize"),
           [](const Bytes& image, int channel, int y, int x) {
             return bilinear([&](int row, int column) { return image(row, column, 2 - channel); }, y, x);
           });
  }

  void suitsTheModelsChannelsAndType() {
    verify(passing("float[1,1,8,12]"), withSteps("bgra"), [](const Bytes& image, int, int y, int x) {
      return level((77 * image(y, x, 2)) + (150 * image(y, x, 1)) + (29 * image(y, x, 0)) + 128);
    });
    verify(passing("float16[1,3,8,12]"), withSteps("grey mean:128 std:64"),
           [](const Bytes& image, int, int y, int x) { return (image(y, x) - 128) / 64.0; });
    verify(
        passing("uint8[2,8,12,3]"), withSteps("nv12 colour:yuv"),
        [](const Bytes& image, int channel, int y, int x) {
          return channel == 0 ? image(y, x) : image.chroma(y, x, channel - 1);
        },
        true);
    verify(passing("float[1,1,height,width]"), withSteps("nv12:12x8 resize:7x10"),
           [](const Bytes& image, int, int y, int x) {
             return std::clamp((((bilinear(image, y, x) - 16) * 298) + 128) / 256, 0.0, 255.0);
           });
  }

  void joinsTheFirstCluster_data() {
    QTest::addColumn<QString>("steps");
    QTest::newRow("crop and normalize") << "bgr:40x36 crop:4,2 mean:1,2,3 std:50,60,70";
    QTest::newRow("camera frame") << "nv12:40x36 crop:4,2 mean:128 std:64";
    QTest::newRow("padded") << "grey mean:128 pad:1,2,3,4,7";
  }
  void joinsTheFirstCluster() {
    QFETCH(QString, steps);
    const Model model =
        test::withSeededWeights(test::modelOf("g (float[1,3,32,32] x, float[8,3,3,3] w) => (float[1,8,16,16] y)"
                                              "{ c = Conv<pads=[1,1,1,1], strides=[2,2]>(x, w) y = Relu(c) }"));
    const Recipe recipe = withSteps(steps.toStdString());
    const PlanPtr plan = makePlan(model, recipe, test::avx2);
    QCOMPARE(std::ranges::count(plan->clusters, Cluster::Kind::Loops, &Cluster::kind), 0);
    QCOMPARE(plan->clusters[0].kind, Cluster::Kind::Heavy);
    const Model edited = applyEdits(model, recipe.edits);
    const std::vector inputs{randomBytes(edited)};
    QCOMPARE_LT(test::relativeError(test::runPlan(plan, inputs, {.checks = true}), test::peerResults(edited, inputs)),
                1e-5);
  }

  void textSurvivesItsOwnSpelling() {
    const std::string text = "nv12:64x48 crop:2,4,32x16 resize:8x8 colour:bgr mean:1.5 std:1,2,inf pad:0,1,2,3,-0.25";
    QCOMPARE(Preprocessing::from(text).toString(), text);
    QCOMPARE(Preprocessing::from(" RGB : 8X8\tstd: 2  Mean:1 , 2, 3 ").toString(), "rgb:8x8 mean:1,2,3 std:2");
  }

  void refusesBadSteps_data() {
    QTest::addColumn<QString>("steps");
    QTest::addColumn<QString>("cause");
    QTest::newRow("no format") << "mean:1" << "the first step is the image's format";
    QTest::newRow("unknown step") << "rgb corp:1,1" << "did you mean 'crop'";
    QTest::newRow("twice") << "rgb mean:1 mean:2" << "'mean:2': it is there twice";
    QTest::newRow("two means") << "rgb mean:1,2" << "one number, or three";
    QTest::newRow("no deviation") << "rgb std:0" << "cannot be 0";
    QTest::newRow("other size") << "rgb:9x8" << "input 'x': the steps give 9x8, but it takes 8x8";
    QTest::newRow("crop outside") << "rgb:10x10 crop:3,0" << "a crop of 8x8 at 3,0 does not fit into 10x10";
    QTest::newRow("odd chroma") << "nv12:9x8 crop:0,0" << "are even";
    QTest::newRow("all padding") << "rgb pad:4,0,4,0" << "leaves nothing";
  }
  void refusesBadSteps() {
    QFETCH(QString, steps);
    QFETCH(QString, cause);
    VERIFY_FAILS(applyEdits(passing("float[1,3,8,8]"), withSteps(steps.toStdString()).edits), cause);
  }

  void importsAYuvFile() {
    const Model model = passing("float[1,3,6,8]");
    const Recipe recipe = imported(model, R"(aipp_op {
        aipp_mode: static  input_format: YUV420SP_U8  src_image_size_w: 12  src_image_size_h: 8
        rbuv_swap_switch: true  crop: true  load_start_pos_w: 4  load_start_pos_h: 2  crop_size_w: 6  crop_size_h: 6
        csc_switch: true  input_bias_0: 3  matrix_r0c0: 250  matrix_r2c2: 300
        mean_chn_0: 100  min_chn_0: 0.5  var_reci_chn_1: 0.25  var_reci_chn_2: 0
        padding: true  right_padding_size: 2  padding_value: 9 })");
    verify(model, recipe, [](const Bytes& image, int channel, int y, int x) {
      if (x >= 6) return 9.0;
      const int luma = image(y + 2, x + 4) - 3;
      const int u = image.chroma(y + 2, x + 4, 1) - 128;
      const int v = image.chroma(y + 2, x + 4, 0) - 128;
      return std::array{level((250 * luma) + (516 * u)) - 100.5, level((298 * luma) - (100 * u) - (208 * v)) / 4.0,
                        0.0}[channel];
    });
  }

  void importsAnRgbFile() {
    const Model model = passing("float[1,3,8,12]");
    const Recipe recipe = imported(model, R"(aipp_op { aipp_mode: static  input_format: XRGB8888_U8
        ax_swap_switch: true  rbuv_swap_switch: true  csc_switch: true  output_bias_2: 200 })");
    verify(model, recipe, [](const Bytes& image, int channel, int y, int x) {
      const int r = image(y, x, 2);
      const int g = image(y, x, 1);
      const int b = image(y, x, 0);
      const std::array sums{(66 * r) + (129 * g) + (25 * b), (112 * b) - (38 * r) - (74 * g),
                            (112 * r) - (94 * g) - (18 * b)};
      return std::clamp((sums[channel] >> 8) + std::array{16, 128, 200}[channel], 0, 255);
    });
  }

  void importsWhatEditorsSave() {
    const Model model = test::modelOf("g (float[1,3,4,4] a, float[1,3,4,4] B) => (float[1,3,4,4] y) { y = Add(a, B) }");
    for (const char* end : {"\n", "\r\n", "\r"}) {
      const Recipe recipe = imported(model, formatted("\xef\xbb\xbf# it's mine{0}AIPP_OP{{{0} Aipp_Mode : STATIC{0}{0}"
                                                      "\trelated_input_name: \"B\" input_format:rgb888_u8{0}"
                                                      "rbuv_swap_switch: TRUE }}{0}aipp_op {{ aipp_mode: dynamic }}",
                                                      end));
      QVERIFY(recipe.edits.preprocessing ==
              (std::map<std::string, std::string>{{"B", "rgb colour:bgr"}, {"a", "rgb"}}));
      QVERIFY(m_warnings.at(0).contains("dynamic mode"));
    }
  }

  void anImportTakesOverTheInputsShape() {
    const Model model = passing("float[batch,3,height,width]");
    const std::string text = "aipp_op { aipp_mode: static input_format: YUV420SP_U8 }";
    Recipe recipe = imported(model, text, {{"input_shape", "x:4,3,8,12"}});
    QCOMPARE(recipe.inputShapes.at("x"), (Extents{4, 12, 12, 1}));
    recipe = imported(model, text, {{"input_shape", "x:-1,3,8,12"}});
    QCOMPARE(findOption("input-shape")->text(recipe), "x:-1,12,12,1");
    VERIFY_FAILS(imported(model, text), "its size is open");
  }

  void refusesBadFiles_data() {
    QTest::addColumn<QByteArray>("text");
    QTest::addColumn<QString>("cause");
    const QByteArray start = "\naipp_op { aipp_mode: static\ninput_format: RGB888_U8\n";
    QTest::newRow("empty") << QByteArray("# nothing") << "it has no aipp_op";
    QTest::newRow("UTF-16") << QByteArray("a\0i\0", 4) << "line 1: it has a zero byte";
    QTest::newRow("no mode") << QByteArray("aipp_op {}") << "line 1: this aipp_op has no aipp_mode";
    QTest::newRow("cut short") << start << "line 4: ";
    QTest::newRow("unknown field") << start + "corp: true }" << "line 4: ";
    QTest::newRow("out of range") << start + "mean_chn_1: 300 }" << "line 4: mean_chn_1 is 300, and not from 0 to 255";
    QTest::newRow("one side") << start + "src_image_size_w: 8 }" << "line 2: this aipp_op has only one of";
    QTest::newRow("no such input") << start + "related_input_rank: 1 }" << "line 2: related_input_rank is 1, but";
    QTest::newRow("twice") << start + "}" + start + "}" << "line 5: there is an aipp_op for input 'x' already";
  }
  void refusesBadFiles() {
    QFETCH(QByteArray, text);
    QFETCH(QString, cause);
    VERIFY_FAILS(imported(passing("float[1,3,8,8]"), text.toStdString()), "steps.cfg: " + cause);
  }
};

FUSESCOPE_TEST(PreprocessingTest)

}  // namespace fusescope

#include "preprocessing_test.moc"
