#include "model/system/files.h"

#include <QProcess>
#include <QTest>

#include "model/content_hash.h"
#include "model/inference.h"
#include "model/lowering.h"
#include "model/tensor_file.h"
#include "tests/model/paths.h"
#include "tests/support/failures.h"
#include "tests/support/models.h"
#include "tests/support/registry.h"
#include "tests/support/scratch_folder.h"
#include "tests/support/tensors.h"

namespace fusescope::test {
namespace {

/// Runs a command of peer_files.py, which reads and writes files with ONNX's and NumPy's own code.
bool peer(const QStringList& arguments) {
  return QProcess::execute(pythonProgram,
                           QStringList{"-B", QString(sourceFolder) + "/tests/model/peer_files.py"} + arguments) == 0;
}

QString textOf(const std::filesystem::path& path) { return QString::fromStdString(path.string()); }

std::vector<NamedTensor> arraysIn(const std::filesystem::path& file) {
  if (file.extension() == ".npz") return readNpz(file);
  return {{"pixels", readNpy(file)}};
}

std::vector<double> firstWeight(const Model& model) {
  return std::ranges::find_if(model.graph->values, [](const Value& value) { return value.weight.has_value(); })
      ->weight->toDoubles();
}

}  // namespace

class FilesTest : public QObject {
  Q_OBJECT

 private slots:
  void initTestCase() { QVERIFY(peer({"write", textOf(m_peers.path())})); }

  void losesNothing() {
    const Model model = readModel(m_peers / "rich.onnx");
    QCOMPARE(model.metadata, (Metadata{{"labels", "cat,dog"}}));
    const ScratchFolder folder;
    QVERIFY(peer({"compare", textOf(m_peers / "rich.onnx"), textOf(folder.saved(model))}));
    QCOMPARE(readFile(folder.saved(readModel(folder / "model.onnx"), "again.onnx")), readFile(folder / "model.onnx"));
  }

  void readsEveryEncodingOfWeights() {
    const Model model = readModel(m_peers / "encodings.onnx");
    QCOMPARE(model.graph->values.size(), 26);
    for (const Value& value : model.graph->values) {
      const std::vector<double> elements = value.weight->toDoubles();
      for (std::size_t i = 0; i < 1500; ++i) {
        QVERIFY2(elements.at(i) == static_cast<double>(i % (value.type.element == ElementType::Bool ? 2 : 100)),
                 value.name.c_str());
      }
    }
  }

  void keepsNamesThatAreNotText() {
    Model model = modelOf("g (float[2] x) => (float[2] y) { y = Relu(x) }");
    Graph graph = *model.graph;
    graph.nodes[0].name = graph.values[0].name = std::string("\xff\xfe\0<b>", 6);
    model.graph = std::make_shared<const Graph>(graph);
    QCOMPARE(readModel(ScratchFolder().saved(model)).graph->nodes[0].name, graph.nodes[0].name);
  }

  void namesWhatAFileIs_data() {
    QTest::addColumn<QByteArray>("bytes");
    QTest::newRow("is empty") << QByteArray();
    QTest::newRow("Git LFS") << QByteArray("version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 9\n");
    QTest::newRow("PyTorch") << QByteArray("PK\x03\x04....archive/data.pkl");
    QTest::newRow("TFLite") << QByteArray("\x1c\0\0\0TFL3....", 12);
    QTest::newRow("TensorFlow graph") << QByteArray("\x0a\x30\x0a\x01x\x12\x0bPlaceholder");
    QTest::newRow("Hugging Face configuration") << QByteArray(R"({"architectures": [], "model_type": "bert"})");
    QTest::newRow("is not an ONNX model") << QByteArray("hello, world\n");
  }
  void namesWhatAFileIs() {
    QFETCH(const QByteArray, bytes);
    const ScratchFolder folder;
    writeFile(folder / "file.onnx", bytes.toStdString());
    VERIFY_FAILS(readModel(folder / "file.onnx"), QTest::currentDataTag());
    VERIFY_FAILS(readModel(folder / "file.onnx"), "file.onnx");
  }

  void refusesWhatIsNotAFile() {
    VERIFY_FAILS(readModel(m_peers / "absent.onnx"), "absent.onnx': No such file");
    VERIFY_FAILS(readModel(m_peers.path()), "is a folder; name a model in it, such as encodings.onnx");
    VERIFY_FAILS(writeFile(m_peers / "absent/file", "x"), "absent/file");
  }

  void refusesEveryCutOfAFile() {
    const ScratchFolder folder;
    const std::string whole =
        readFile(folder.saved(modelOf("g (float[2] x) => (float[2] y) <float[2] w = {1,2}> { y = Add(x, w) }")));
    for (std::size_t size = 1; size < whole.size(); ++size) {
      writeFile(folder / "cut.onnx", whole.substr(0, size));
      VERIFY_FAILS(readModel(folder / "cut.onnx"), "cut short");
    }
  }

  void damagedFilesOpenOrAreRefused() {
    const ScratchFolder folder;
    int opened = 0;
    for (std::uint64_t seed = 0; seed < 10; ++seed) {
      const std::string whole = readFile(folder.saved(randomModel(seed, 6)));
      for (std::size_t place = seed; place < std::min<std::size_t>(whole.size(), 600); place += 5) {
        std::string bytes = whole;
        bytes[place] = static_cast<char>(bytes[place] ^ (1U << (place % 8)));
        writeFile(folder / "damaged.onnx", bytes);
        const QString failure = failureOf([&] {
          const Model model = readModel(folder / "damaged.onnx");
          ++opened;
          lower(model);
        });
        QCOMPARE_NE(failure, "(an error of another kind)");
      }
    }
    QCOMPARE_GT(opened, 300);
  }

  void externalWeightsOutlastTheirFile() {
    const ScratchFolder folder;
    std::filesystem::copy(m_peers / "external", folder.path());
    const Model model = readModel(folder / "model.onnx");
    std::filesystem::remove(folder / "weights.bin");
    writeModel(model, folder / "model.onnx");
    QCOMPARE(firstWeight(readModel(folder / "model.onnx")).back(), 99'999.0);
  }

  void faultyWeightsFailOnlyWhenRead() {
    const ScratchFolder folder;
    std::filesystem::copy(m_peers / "external", folder.path());
    const Model before = readModel(folder / "model.onnx");
    std::filesystem::resize_file(folder / "weights.bin", 1000);
    VERIFY_FAILS(firstWeight(before), "weights.bin' has changed");
    VERIFY_FAILS(firstWeight(readModel(folder / "model.onnx")), "weights.bin': it is cut short");
    std::filesystem::remove(folder / "weights.bin");
    const Model model = readModel(folder / "model.onnx");
    QCOMPARE(model.problems.size(), 1);
    VERIFY_FAILS(firstWeight(model), "weights.bin' is missing");
  }

  void weightsStayInTheModelsFolder() {
    namespace fs = std::filesystem;
    VERIFY_FAILS(firstWeight(readModel(m_peers / "escaping/model.onnx")), "outside the model's folder");
    const ScratchFolder folder;
    fs::copy(m_peers / "external/model.onnx", folder.path());
    fs::create_symlink(m_peers / "external/weights.bin", folder / "weights.bin");
    VERIFY_FAILS(requireRunnable(readModel(folder / "model.onnx")), "outside the model's folder");

    // As in a Hugging Face cache, where both are links into one other folder.
    fs::remove(folder / "model.onnx");
    fs::create_symlink(m_peers / "external/model.onnx", folder / "model.onnx");
    QCOMPARE(firstWeight(readModel(folder / "model.onnx")).back(), 99'999.0);
  }

  void readsNumPy_data() {
    QTest::addColumn<QString>("type");
    QTest::newRow("plain.npy") << "float32";
    QTest::newRow("big_endian.npy") << "int32";
    QTest::newRow("fortran.npy") << "float16";
    QTest::newRow("stored.npz") << "float32";
    QTest::newRow("compressed.npz") << "float32";
  }
  void readsNumPy() {
    QFETCH(const QString, type);
    const std::filesystem::path file = m_peers / QTest::currentDataTag();
    const std::vector<NamedTensor> arrays = arraysIn(file);
    QCOMPARE(arrays[0].name, "pixels");
    QCOMPARE(nameOf(arrays[0].tensor.type()), type.toStdString());
    QCOMPARE(arrays[0].tensor.extents(), (Extents{2, 3, 2}));
    QCOMPARE(arrays[0].tensor.toIntegers(), (Extents{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11}));
    QCOMPARE(arrays.back().tensor.size(), file.extension() == ".npz" ? 1 : 12);

    const ScratchFolder folder;
    const std::string whole = readFile(file);
    for (std::size_t size = 0; size < whole.size(); size += 7) {
      writeFile(folder / ("cut" + file.extension().string()), whole.substr(0, size));
      VERIFY_FAILS(arraysIn(folder / ("cut" + file.extension().string())), "cannot read");
    }
  }

  void writesTensors() {
    const ScratchFolder folder;
    const Tensor tensor = readNpy(m_peers / "plain.npy");
    writeNpy(tensor, folder / "a.npy");
    writeTensorProto(tensor, "pixels", folder / "a.pb");
    QVERIFY(peer({"compare", textOf(folder / "a.npy"), textOf(folder / "a.pb")}));
    QCOMPARE(relativeError(readNpy(folder / "a.npy"), tensor), 0.0);
    QCOMPARE(readTensorProto(folder / "a.pb").name, "pixels");
    VERIFY_FAILS(readNpy(m_peers / "objects.npy"), "not plain numbers");
    VERIFY_FAILS(readTensorProto(folder / "a.npy"), "not an ONNX tensor");
  }

  void anUnfinishedWriteLeavesTheOldFile() {
    const ScratchFolder folder;
    writeFile(folder / "file", "old");
    AtomicFile(folder / "file").write(std::string(100'000, 'x'));
    QCOMPARE(readFile(folder / "file"), "old");
    QCOMPARE(std::ranges::distance(std::filesystem::directory_iterator(folder.path())), 1);
  }

  void hashesAreStable() { QCOMPARE(contentHash(""), "99aa06d3014798d86001c324468d497f"); }

 private:
  ScratchFolder m_peers;
};

FUSESCOPE_TEST(FilesTest)

}  // namespace fusescope::test

#include "files_test.moc"
