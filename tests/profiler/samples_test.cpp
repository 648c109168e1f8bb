#include "profiler/samples.h"

#include <QTest>
#include <numeric>

#include "model/lowering.h"
#include "model/numeric.h"
#include "model/system/files.h"
#include "optimizer/options.h"
#include "profiler/inputs.h"
#include "profiler/probe.h"
#include "profiler/sweep.h"
#include "profiler/tensor_image.h"
#include "profiler/tensor_output.h"
#include "tests/support/failures.h"
#include "tests/support/models.h"
#include "tests/support/registry.h"
#include "tests/support/scratch_folder.h"
#include "tests/support/tensors.h"

namespace fusescope {

/// Tensors on their way into a model, and out of it.
class SamplesTest : public QObject {
  Q_OBJECT

  static Model modelTaking(const QString& inputs) {
    return test::modelOf("g (" + inputs.toStdString() + ") => (int64 y) { y = Size(x) }");
  }

  static Tensor counting(const Extents& extents) {
    std::vector<float> values(elementCount(extents));
    std::ranges::iota(values, 0);
    return Tensor::ofFloats(extents, values);
  }

  [[nodiscard]] std::vector<Sample> read(const std::vector<std::string>& sources, const Model& model) const {
    std::vector<std::string> paths;
    for (const std::string& source : sources) {
      const std::size_t start = source.find('=') + 1;
      paths.push_back(source.substr(0, start) + (m_folder / source.substr(start)).string());
    }
    return readSamples(paths, model, {});
  }

  test::ScratchFolder m_folder;

 private slots:
  void initTestCase() {
    // Four by two pixels. Red grows from left to right, and green and blue are the same everywhere.
    Bitmap bitmap{4, 2};
    for (int pixel = 0; pixel < 8; ++pixel)
      bitmap.bytes.append_range(std::array<std::uint8_t, 4>{static_cast<std::uint8_t>(pixel % 4 * 70), 51, 255, 255});
    writePng(bitmap, m_folder / "ramp.PNG");
  }

  void readsPictures_data() {
    QTest::addColumn<QString>("input");
    QTest::addColumn<QString>("settings");
    QTest::addColumn<QString>("start");
    QTest::addColumn<QString>("note");
    const auto row = [](const char* name, const char* input, const char* settings, const char* start,
                        const char* note) { QTest::newRow(name) << input << settings << start << note; };
    row("own size", "uint8[N,3,H,W]", "", "0, 70, 140, 210, 0, 70, 140, 210, 51,", "4×2, RGB as NCHW, 0 to 255");
    row("channels last", "uint8[1,2,4,3]", "image-channels=bgr", "255, 51, 0, 255, 51, 70,", "BGR as NHWC");
    row("grey", "uint8[2,4]", "", "59, 80, 101, 122,", "grey as HW");
    // The triangle is two pixels wide on each side, which weighs the first three as 3 : 3 : 1.
    row("stretched", "uint8[1,3,1,2]", "", "50, 160, 51, 51, 255, 255", "4×2 stretched to 2×1");
    row("cropped", "uint8[1,3,2,2]", "image-resize=crop", "70, 140, 70, 140, 51,", "cropped to 2×2");
    row("padded", "uint8[1,3,2,6]", "image-resize=pad", "0, 0, 70, 140, 210, 0,", "padded to 6×2");
    row("a given size", "uint8[N,3,H,W]", "input-shape=x:2,3,1,1", "105, 51, 255, 105, 51, 255", "to 1×1");
    row("unit", "float[1,3,1,1]", "", "0.411765, 0.2, 1", "x/255");
    row("signed", "float[1,3,1,1]", "image-normalize=signed", "-0.176471, -0.6, 1", "(x/255 - 0.5) / 0.5");
    row("ImageNet", "float[1,3,1,1]", "image-normalize=imagenet", "-0.319805, -1.14286, 2.64", "[0.485, 0.456, 0.406]");
    row("own figures", "float[1,3,1,1]", "image-normalize=none image-mean=5,1,55 image-std=50", "2, 1, 4",
        "(x - [5, 1, 55]) / 50");
  }
  void readsPictures() {
    QFETCH(QString, input);
    QFETCH(QString, settings);
    QFETCH(QString, start);
    QFETCH(QString, note);
    Recipe recipe;
    for (const QString& setting : settings.split(' ', Qt::SkipEmptyParts)) {
      setOption(recipe, setting.section('=', 0, 0).toStdString(), setting.section('=', 1).toStdString());
    }
    const Sample sample = readSamples(m_folder / "ramp.PNG", modelTaking(input + " x"), recipe).at(0);
    QCOMPARE(QString::fromStdString(leadingElements(sample.inputs[0], 12)).left(start.size()), start);
    QVERIFY2(sample.notes.at(0).contains(note.toStdString()), sample.notes[0].c_str());
  }

  void readsJpeg() {
    const Sample sample =
        readSamples(SOURCE_DIR "/tests/profiler/fixtures/orange.jpg", modelTaking("uint8[3,1,1] x")).at(0);
    const std::vector<double> colour = sample.inputs[0].toDoubles();
    QVERIFY(std::abs(colour[0] - 240) <= 2 && std::abs(colour[1] - 120) <= 2 && std::abs(colour[2] - 20) <= 2);
  }

  void refusesPictures() {
    const Model image = modelTaking("float[1,3,8,8] x");
    VERIFY_FAILS(read({"ramp.PNG"}, modelTaking("float[1,8,8,8] x")), "no image of 1, 3 or 4 channels");
    VERIFY_FAILS(readSamples(m_folder / "ramp.PNG", image, {.images = {.resize = "none"}}),
                 "it is 4×2, the input takes 8×8");
    VERIFY_FAILS(readSamples(m_folder / "ramp.PNG", image, {.images = {.mean = {1, 2}}}), "for 2 channels");
    for (const std::string& whole :
         {readFile(m_folder / "ramp.PNG"), readFile(SOURCE_DIR "/tests/profiler/fixtures/orange.jpg")}) {
      for (std::size_t size = 0; size + 20 < whole.size(); size += 7) {
        writeFile(m_folder / "cut.png", whole.substr(0, size));
        VERIFY_FAILS(read({"cut.png"}, image), "as a picture");
      }
    }
  }

  void readsRawData() {
    saveTensor({"", counting({6})}, m_folder / "six.bin");
    writeFile(m_folder / "none.bin", "");
    QCOMPARE(leadingElements(read({"six.bin"}, modelTaking("float[2,3] x"))[0].inputs[0], 6), "0, 1, 2, 3, 4, 5");
    QCOMPARE(read({"six.bin"}, modelTaking("float[N,T,2] x"))[0].notes.at(0), "six.bin: read as float32[1, 3, 2]");
    QCOMPARE(read({"none.bin"}, modelTaking("float[N,2] x"))[0].inputs[0].describe(), "float32[0, 2]");
    VERIFY_FAILS(read({"six.bin"}, modelTaking("float[N,4] x")),
                 "24 bytes, but input 'x' as float32[N, 4] takes a multiple of 16");
    VERIFY_FAILS(read({"six.bin"}, modelTaking("float[1,H,W] x")), "give --input-shape");
  }

  void cutsARawBatchIntoSamples() {
    saveTensor({"", counting({12})}, m_folder / "batch.bin");
    const auto cut = [&](const char* source, const char* input) {
      return joined(read({source}, modelTaking(input)), "; ",
                    [](const Sample& sample) { return leadingElements(sample.inputs[0], 6); });
    };
    QCOMPARE(cut("x=batch.bin:4,3", "float[N,T] x"), "0, 1, 2; 3, 4, 5; 6, 7, 8; 9, 10, 11");
    QCOMPARE(cut("x=batch.bin:4,3", "float[2,3] x"), "0, 1, 2, 3, 4, 5; 6, 7, 8, 9, 10, 11");
    VERIFY_FAILS(cut("x=batch.bin:4,3", "float[3,3] x"), "a batch of 4 cannot be cut into the 3");
    VERIFY_FAILS(cut("x=batch.bin:3,3", "float[1,3] x"), "48 bytes, but input 'x' as float32[3, 3] takes 36");
    VERIFY_FAILS(cut("x=batch.bin:2000000000,3", "float[1,3] x"), "too few");
  }

  void matchesFilesToInputs() {
    const Model model = modelTaking("float[N] x, float[N] x_mask");
    std::filesystem::create_directories(m_folder / "named");
    std::filesystem::create_directories(m_folder / "many");
    for (const auto& [name, size] : std::map<std::string, int>{
             {"named/X_mask.npy", 2}, {"named/x.pb", 2}, {"many/9.npy", 3}, {"many/10.bin", 4}}) {
      saveTensor({"", counting({size})}, m_folder / name);
    }
    const auto describe = [&](const std::vector<std::string>& sources) {
      return joined(read(sources, model), "; ", [](const Sample& sample) {
        return formatted("{}: {} and {}", sample.name, leadingElements(sample.inputs[0], 4),
                         leadingElements(sample.inputs[1], 4));
      });
    };
    QCOMPARE(describe({"named"}), "named: 0, 1 and 0, 1");
    QCOMPARE(describe({"named/x.pb"}), "x: 0, 1 and 1, 1");
    QCOMPARE(describe({"many/9.npy", "named/x.pb"}), "9: 0, 1, 2 and 0, 1");
    QCOMPARE(describe({"x=many"}), "9: 0, 1, 2 and 1, 1, 1; 10: 0, 1, 2, 3 and 1, 1, 1, 1");
    QCOMPARE(read({"x=many"}, model)[0].notes.back(), "generated, for want of a file: 'x_mask'");
    VERIFY_FAILS(read({"x_msk=many"}, model), "did you mean 'x_mask'");
    VERIFY_FAILS(read({"many/9.npy"}, model), "2 inputs ('x', 'x_mask')");
  }

  void keepsScalarsEmptyTensorsAndStrings() {
    const std::vector<std::string> words{"", "naïve", "日本", "🙂 x"};
    const std::vector<std::pair<const char*, Tensor>> cases{{"float x", counting({})},
                                                            {"float[0,3] x", counting({0, 3})},
                                                            {"string[2,2] x", Tensor::ofStrings({2, 2}, words)}};
    for (const auto& [input, tensor] : cases) {
      for (const char* file : {"t.npy", "t.pb"}) {
        saveTensor({"t", tensor}, m_folder / file);
        const Tensor back = read({file}, modelTaking(input))[0].inputs[0];
        QCOMPARE(back.describe(), tensor.describe());
        QCOMPARE(asText(back.bytes()), asText(tensor.bytes()));
      }
    }
  }

  void paintsPlanes() {
    const TensorImage grey = *TensorImage::of(counting({1, 2, 2, 2}));
    const Bitmap both = grey.paint();
    QCOMPARE(std::pair(both.width, both.height), std::pair(5L, 2L));
    QCOMPARE(both.bytes[4], 85);
    QCOMPARE(both.bytes[2 * 4 + 3], 0);  // the gap
    QVERIFY(grey.elementsAt(4, 1) == Extents{7});
    QVERIFY(grey.showing(1).elementsAt(0, 0) == Extents{4});
    QVERIFY(TensorImage::of(counting({1, 5, 5, 3}))->elementsAt(1, 0) == (Extents{3, 4, 5}));
    QVERIFY(TensorImage::of(counting({1, 3, 5, 5}))->elementsAt(1, 0) == (Extents{1, 26, 51}));
    QVERIFY(!TensorImage::of(counting({1, 1000})) && !TensorImage::of(counting({0, 4, 4})));
    const Bitmap flawed = TensorImage::of(Tensor::ofFloats({2, 2}, std::vector<float>{NAN, 1, 2, 3}))->paint();
    QVERIFY(flawed.bytes[0] == 255 && flawed.bytes[1] == 0 && flawed.bytes[4] == 0);
  }

  void probesWhatFusionRemoves() {
    const std::string nodes =
        "{ [conv] c = Conv(x, w) n = BatchNormalization(c, b, b, b, b) r = Relu(n) y = Add(r, z) }";
    const std::string inputs = "g (float[M] z, float[N,1,4,4] x) => ";
    const std::string weights = " <float[2,1,1,1] w = {2, -3}, float[2] b = {1, 2}> ";
    const Model model = test::modelOf(inputs + "(float[N,2,4,4] y)" + weights + nodes);
    const Recipe recipe{.inputShapes = {{"in", {2, 1, 4, 4}}},
                        .edits = {.dimensions = {{"M", "4"}}, .renames = {{"x", "in"}}}};
    const Probe probe = makeProbe(m_folder.saved(model), model, recipe, std::vector<std::string>{"conv", "n", "in"});
    QVERIFY(probe.names == (std::vector<std::string>{"c", "n", "in"}));

    const Model reference =
        test::modelOf(inputs + "(float[N,2,4,4] c, float[N,2,4,4] n, float[N,1,4,4] x)" + weights + nodes);
    const std::vector<Tensor> want = evaluateModel(reference, seededInputs(model, {{"z", {4}}, {"x", {2, 1, 4, 4}}}));
    QCOMPARE_LT(test::relativeError(Worker().run(probe.job).outputs, want), 1e-6);
  }

  void probesInsideBodies() {
    const Model model = test::modelOf(R"(g (float[2] x, bool c, int64 n) => (float[2] y) { y = If(c) <
        then_branch = a () => (float[2] p) { p = Loop(n, , x) <body = l (int64 i, bool go, float[2] v) =>
            (bool more, float[2] w) { more = Identity(go) doubled = Add(v, v) w = Neg(doubled) }> },
        else_branch = b () => (float[2] q) { other = Exp(x) q = Neg(other) }> })");
    const std::vector<Tensor> sample{Tensor::ofFloats({2}, std::vector{1.F, 3.F}),
                                     tensorOfIntegers(ElementType::Bool, {}, Extents{1}),
                                     Tensor::ofIntegers({}, Extents{2})};
    const Probe probe =
        makeProbe(m_folder.saved(model), model, {}, std::vector<std::string>{"doubled", "#0/1/0"}, sample);
    QVERIFY(probe.names == (std::vector<std::string>{"#0/0/0/0/1:0 doubled", "#0/1/0:0 other"}));
    const std::vector<Tensor> tensors = Worker().run(probe.job).outputs;
    QCOMPARE(tensors.at(0).describe(), "float32[2, 2]");
    QCOMPARE(leadingElements(tensors[0], 4), "2, 6, -4, -12");
    QCOMPARE(tensors.at(1).size(), 0);
  }

  void sweepsTheProfiles() {
    const Model model = test::modelOf("g (float[N,1024] x) => (float[N,1024] y) { y = Relu(x) }");
    SweepRequest request{m_folder.saved(model), model, {}, {{.inputs = {counting({8, 1024})}}}, {.runs = 3}};
    setOption(request.recipe, "dynamic_batch_size", "1,8");
    Worker worker;
    const std::vector<SweepPoint> points = sweepShapes(worker, request);
    QCOMPARE(points.at(1).label(), "N=8");
    QCOMPARE(points[1].profile.latency.runs, 3);
    QVERIFY(points[0].job.inputs.empty() && !points[1].job.inputs.empty());
    QCOMPARE_GE(points[1].activationBytes() - points[0].activationBytes(), 7 * 4096);
  }
};

FUSESCOPE_TEST(SamplesTest)

}  // namespace fusescope

#include "samples_test.moc"
