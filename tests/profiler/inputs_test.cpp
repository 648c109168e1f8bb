#include "profiler/inputs.h"

#include <QTest>
#include <limits>

#include "model/numeric.h"
#include "model/system/files.h"
#include "model/tensor_file.h"
#include "profiler/accuracy/deviation.h"
#include "profiler/profile.h"
#include "profiler/samples.h"
#include "tests/support/failures.h"
#include "tests/support/models.h"
#include "tests/support/registry.h"
#include "tests/support/scratch_folder.h"

namespace fusescope {

/// What needs no worker: shapes, inputs, samples and statistics.
class InputsTest : public QObject {
  Q_OBJECT

  static Model textModel() {
    return test::modelOf(R"(g (int64[batch,sequence] ids, int64[batch,sequence] attention_mask) => (float[N] y)
        <float[5] table = {1,2,3,4,5}, int64[1] flat = {-1}> { f = Reshape(ids, flat) y = Gather(table, f) })");
  }
  static Model pairModel() { return test::modelOf("g (float[2] x) => (float[2] y) { y = Relu(x) }"); }
  static Tensor pair(float a, float b) { return Tensor::ofFloats({2}, std::vector{a, b}); }

 private slots:
  void oneInputBindsADimensionForAll() {
    QVERIFY(resolveShapes(textModel(), {{"ids", {2, 7}}}) ==
            (InputShapes{{"ids", {2, 7}}, {"attention_mask", {2, 7}}}));
    QVERIFY(suggestShapes(textModel()).at("attention_mask") == (Extents{1, 128}));
    const Model image = test::modelOf("g (float[N,C,H,W] x) => (float[N,C,H,W] y) { y = Relu(x) }");
    QVERIFY(suggestShapes(image).at("x") == (Extents{1, 3, 224, 224}));
  }

  void namesWhatIsWrongWithShapes() {
    const Model model = textModel();
    VERIFY_FAILS(resolveShapes(model, {}),
                 "unbound dimension 'batch'; give --inputs, or e.g. --input-shape 'ids:1,128'");
    VERIFY_FAILS(resolveShapes(model, {{"id", {1, 2}}}), "did you mean 'ids'");
    VERIFY_FAILS(resolveShapes(model, {{"ids", {2}}}), "input 'ids' is [batch, sequence], but [2] was given");
    VERIFY_FAILS(resolveShapes(model, {{"ids", {1, 2}}, {"attention_mask", {1, 3}}}), "'sequence' is 2 elsewhere");
  }

  void seededInputsAreValid() {
    const InputShapes shapes{{"ids", {4, 50}}};
    const std::vector<Tensor> inputs = seededInputs(textModel(), shapes);
    const std::vector<std::int64_t> ids = inputs[0].toIntegers();
    QVERIFY(std::set(ids.begin(), ids.end()) == (std::set<std::int64_t>{0, 1, 2, 3, 4}));
    QVERIFY(inputs[1].toIntegers() == std::vector<std::int64_t>(200, 1));
    QVERIFY(seededInputs(textModel(), shapes)[0].toIntegers() == ids);
    QVERIFY(seededInputs(textModel(), shapes, 1)[0].toIntegers() != ids);
  }

  void readsAFolderOfSamples() {
    const test::ScratchFolder folder;
    std::filesystem::create_directory(folder / "a.0");
    writeTensorProto(pair(1, 2), "", folder / "a.0/input_0.pb");
    writeNpy(tensorOfReals(ElementType::Float64, {2}, std::vector{3.0, 4.0}), folder / "b.NPY");
    writeFile(folder / "notes.txt", "not a sample");
    const std::vector<Sample> samples = readSamples(folder.path(), pairModel());
    QCOMPARE(samples.size(), 2);
    QCOMPARE(samples[0].name, "a.0");
    QCOMPARE(deviationOf(samples[0].inputs[0], pair(1, 2)).absolute, 0);
    QCOMPARE(deviationOf(samples[1].inputs[0], pair(3, 4)).absolute, 0);
    VERIFY_FAILS(readSamples(folder / "a.0", textModel()), "2 inputs ('ids', 'attention_mask')");
    VERIFY_FAILS(readSamples(folder / "notes.txt", pairModel()), "notes.txt");
    VERIFY_FAILS(readSamples(folder / "absent", pairModel()), "no such file");
  }

  void refusesAConversionThatLosesValues() {
    const test::ScratchFolder folder;
    writeNpy(pair(0.5, 1), folder / "x.npy");
    const Model model = test::modelOf("g (int64[2] x) => (int64[2] y) { y = Neg(x) }");
    VERIFY_FAILS(readSamples(folder / "x.npy", model), "input 'x' is int64, but float32 was given");
  }

  void readsPolygraphyInputs() {
    const test::ScratchFolder folder;
    writeNpy(pair(1, -2), folder / "x.npy");
    const std::string array =
        formatted("{:?}", QByteArray::fromStdString(readFile(folder / "x.npy")).toBase64().toStdString());
    writeFile(folder / "good.json", R"([{"x": {"polygraphy_class": "ndarray", "array": )" + array + "}}]");
    writeFile(folder / "bad.json", R"([{"x": {"tensor": "AAAA"}}])");
    QCOMPARE(deviationOf(readSamples(folder / "good.json", pairModel()).at(0).inputs[0], pair(1, -2)).absolute, 0);
    VERIFY_FAILS(readSamples(folder / "good.json", textModel()), "no tensor for input 'ids'");
    VERIFY_FAILS(readSamples(folder / "bad.json", pairModel()), "PyTorch pickle");
  }

  void deviationSeesNans() {
    constexpr float nan = std::numeric_limits<float>::quiet_NaN();
    QCOMPARE(deviationOf(pair(1, -3), pair(1, -4)).relative, 0.25);
    QCOMPARE(deviationOf(pair(nan, 1), pair(nan, 1)).relative, 0);
    QVERIFY(std::isinf(deviationOf(pair(nan, 1), pair(1, 1)).relative));
  }

  void timingsTellNoiseFromChange() {
    const Timing base = Timing::of(std::vector<double>{12, 9, 10, 11, 50});
    QCOMPARE(base.median, 11);
    QCOMPARE(base.spread(), 1);
    QVERIFY(!base.differsFrom(Timing::of(std::vector<double>{11, 12, 13})));
    QVERIFY(base.differsFrom(Timing::of(std::vector<double>{14, 15, 16})));
    QVERIFY(!base.differsFrom(Timing::of(std::vector<double>{15})));
  }
};

FUSESCOPE_TEST(InputsTest)

}  // namespace fusescope

#include "inputs_test.moc"
