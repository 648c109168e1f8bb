#include <QTest>
#include <cmath>

#include "model/inference.h"
#include "model/lowering.h"
#include "model/onnx_file.h"
#include "model/tensor_file.h"
#include "tests/model/paths.h"
#include "tests/support/registry.h"

namespace fusescope::test {
namespace {

namespace fs = std::filesystem;

std::vector<Tensor> numberedTensors(const fs::path& folder, std::string_view kind) {
  std::vector<Tensor> tensors;
  for (fs::path file; fs::exists(file = folder / formatted("{}_{}.pb", kind, tensors.size()));)
    tensors.push_back(readTensorProto(file).tensor);
  return tensors;
}

/// The vectors give shapes and axes as inputs, where real models have constants.
Model withConstantInputs(Model model, std::vector<Tensor>& inputs, std::size_t kept) {
  Graph graph = *model.graph;
  for (std::size_t i = kept; i < inputs.size(); ++i) graph.values[graph.inputs.at(i)].weight = inputs[i];
  graph.inputs.resize(kept);
  inputs.resize(kept);
  model.graph = std::make_shared<const Graph>(std::move(graph));
  return inferTypes(model);
}

/// With as many of the inputs as can be left to the run.
std::vector<Tensor> runVector(const Model& model, const std::vector<Tensor>& inputs) {
  for (std::size_t kept = inputs.size();; --kept) {
    try {
      std::vector<Tensor> given = inputs;
      const Model bound = withConstantInputs(model, given, kept);
      return evaluateModel(bound, given);
    } catch (const Error& error) {
      if (kept == 0 || error.kind() != Error::Kind::BadInput) throw;
    }
  }
}

/// ONNX's own tolerances. Empty if the tensors agree.
std::string disagreement(const Tensor& got, const Tensor& want) {
  const auto describe = [](const Tensor& tensor) {
    return formatted("{}{}", nameOf(tensor.type()), toString(tensor.extents()));
  };
  if (describe(got) != describe(want)) return formatted("{} instead of {}", describe(got), describe(want));
  if (!isFloat(want.type())) return got.toIntegers() == want.toIntegers() ? "" : "other integers";
  const double relative = want.type() == ElementType::BFloat16 ? 0x1p-6 : 1e-3;
  const std::vector<double> a = got.toDoubles();
  const std::vector<double> b = want.toDoubles();
  for (std::size_t i = 0; i < a.size(); ++i) {
    const bool close = std::isfinite(b[i]) && std::abs(a[i] - b[i]) <= 1e-6 + (relative * std::abs(b[i]));
    if (!close && a[i] != b[i] && !(std::isnan(a[i]) && std::isnan(b[i])))
      return formatted("{} instead of {} at {}", a[i], b[i], i);
  }
  return "";
}

/// These two align the corners of an output whose size is not a whole number. We follow PyTorch and ONNX Runtime.
bool followsAnotherReading(const std::string& name) {
  return name.starts_with("test_resize_downsample_scales") && name.ends_with("align_corners");
}

/// Empty if the case gives the right answer. Throws if it is refused.
std::string outcomeOf(const fs::path& folder) {
  const Model model = readModel(folder / "model.onnx");
  for (const Problem& problem : model.problems) {
    if (problem.severity != Problem::Severity::Unsupported) return problem.message;
  }
  requireRunnable(model);
  const std::vector<Tensor> got = runVector(model, numberedTensors(folder / "test_data_set_0", "input"));
  const std::vector<Tensor> want = numberedTensors(folder / "test_data_set_0", "output");
  std::string outcome = got.size() == want.size() ? "" : "another number of outputs";
  for (std::size_t i = 0; i < got.size() && outcome.empty(); ++i) outcome = disagreement(got[i], want[i]);
  return outcome;
}

}  // namespace

/// ONNX's test vectors: each is refused, or gives the right answer.
class ConformanceTest : public QObject {
  Q_OBJECT

 private slots:
  void vectors_data() {
    QTest::addColumn<int>("leastPassing");
    QTest::newRow("node") << 1177;
    QTest::newRow("pytorch-converted") << 82;
    QTest::newRow("pytorch-operator") << 31;
  }
  void vectors() {
    QFETCH(const int, leastPassing);
    const fs::path suite = fs::path(onnxTestData) / QTest::currentDataTag();
    if (!fs::exists(suite)) QSKIP("ONNX's Python package is not installed");
    int passing = 0;
    int all = 0;
    QStringList wrong;
    for (const fs::path& folder : fs::directory_iterator(suite)) {
      ++all;
      if (followsAnotherReading(folder.filename().string())) continue;
      try {
        const std::string outcome = outcomeOf(folder);
        passing += outcome.empty() ? 1 : 0;
        if (!outcome.empty()) wrong << QString::fromStdString(folder.filename().string() + ": " + outcome);
      } catch (const Error& error) {
        QVERIFY2(error.kind() == Error::Kind::BadInput, (folder.string() + ": " + error.what()).c_str());
        if (qEnvironmentVariableIsSet("FUSESCOPE_LIST_REFUSALS"))
          qInfo("%s: %s", folder.filename().c_str(), error.what());
      }
    }
    qInfo("%d of %d pass", passing, all);
    for (const QString& line : wrong) qWarning().noquote() << line;
    QCOMPARE(wrong.size(), 0);
    QCOMPARE_GE(passing, leastPassing);
  }
};

FUSESCOPE_TEST(ConformanceTest)

}  // namespace fusescope::test

#include "conformance_test.moc"
