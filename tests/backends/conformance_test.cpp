#include <QRegularExpression>
#include <QTest>
#include <cmath>
#include <ranges>

#include "model/lowering.h"
#include "model/numeric.h"
#include "model/onnx_file.h"
#include "model/system/files.h"
#include "model/value_file.h"
#include "tests/backends/vulkan_bench.h"
#include "tests/model/paths.h"
#include "tests/support/registry.h"

namespace fusescope::test {
namespace {

namespace fs = std::filesystem;

using Runner = std::function<std::vector<Tensor>(const Model&, std::span<const Tensor>)>;

std::vector<Tensor> numberedValues(const fs::path& folder, std::string_view kind, const Graph& graph,
                                   const std::vector<ValueId>& ids) {
  std::vector<Tensor> values;
  for (const ValueId id : ids) {
    const fs::path file = folder / "test_data_set_0" / formatted("{}_{}.pb", kind, values.size());
    values.push_back(readValueProto(file, graph.values[id].declared.value_or(TensorType())).tensor);
  }
  return values;
}

/// With ONNX's own tolerances.
std::string numericDisagreement(const Tensor& got, const Tensor& want) {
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

/// Empty if they agree.
std::string disagreement(std::span<const Tensor> got, std::span<const Tensor> want);

std::string disagreement(const Tensor& got, const Tensor& want) {
  // A value of an optional type may travel as its content.
  if (want.container() == Container::Optional && got.container() != Container::Optional)
    return disagreement(std::span(&got, 1), want.items());
  if (got.container() && got.container() == want.container()) return disagreement(got.items(), want.items());
  if (got.describe() != want.describe()) return formatted("{} instead of {}", got.describe(), want.describe());
  if (isAnyFloat(want.type())) return numericDisagreement(got, want);
  if (isNumeric(want.type())) return got.toIntegers() == want.toIntegers() ? "" : "other integers";
  return std::ranges::equal(got.bytes(), want.bytes()) ? "" : "other elements";
}

std::string disagreement(std::span<const Tensor> got, std::span<const Tensor> want) {
  std::string found = got.size() == want.size() ? "" : formatted("{} values instead of {}", got.size(), want.size());
  for (std::size_t i = 0; i < got.size() && found.empty(); ++i) found = disagreement(got[i], want[i]);
  return found;
}

struct CaseOutcome {
  QString kind = "passes";  ///< or as docs/operators.md has it: "refused" or "differs"
  std::string detail;
};

CaseOutcome outcomeOf(const fs::path& folder, const Runner& run) {
  try {
    const Model model = readModel(folder / "model.onnx");
    const Graph& graph = *model.graph;
    const std::string found = disagreement(run(model, numberedValues(folder, "input", graph, graph.inputs)),
                                           numberedValues(folder, "output", graph, graph.outputs));
    return found.empty() ? CaseOutcome() : CaseOutcome{"differs", found};
  } catch (const Error& error) {
    return {error.kind() == Error::Kind::BadInput ? "refused" : "fails", error.what()};
  }
}

/// A row of the table of cases that do not pass.
struct KnownFailure {
  QRegularExpression cases;
  QString kind;
  int count = 0;
};

std::vector<KnownFailure> knownFailures() {
  static const QRegularExpression row(R"(^\| `(test_[^`]+)` \| (\d+) \| (refused|differs) \| .+ \|$)",
                                      QRegularExpression::MultilineOption);
  const QString page = QString::fromStdString(readFile(fs::path(sourceFolder) / "docs/operators.md"));
  std::vector<KnownFailure> failures;
  for (const QRegularExpressionMatch& match : row.globalMatch(page))
    failures.push_back(
        {QRegularExpression::fromWildcard(match.captured(1)), match.captured(3), match.captured(2).toInt()});
  return failures;
}

/// What goes otherwise than the table says.
QStringList surprisesOf(const Runner& run) {
  std::vector<KnownFailure> known = knownFailures();
  QStringList surprises;
  for (const char* suite : {"node", "simple", "pytorch-converted", "pytorch-operator"}) {
    int passing = 0;
    int all = 0;
    for (const fs::path& folder : fs::directory_iterator(fs::path(onnxTestData) / suite)) {
      const QString name = QString::fromStdString(folder.filename().string());
      const CaseOutcome outcome = outcomeOf(folder, run);
      ++all;
      passing += outcome.kind == "passes" ? 1 : 0;
      const auto listed = std::ranges::find_if(known, [&](const KnownFailure& failure) {
        return failure.kind == outcome.kind && failure.cases.match(name).hasMatch();
      });
      if (listed != known.end()) {
        --listed->count;
      } else if (outcome.kind != "passes") {
        surprises << name + " " + outcome.kind + ": " + QString::fromStdString(outcome.detail);
      }
    }
    qInfo("%s: %d of %d pass", suite, passing, all);
  }
  for (const KnownFailure& failure : known) {
    if (failure.count != 0)
      surprises << QString("the count for %1 is off by %2").arg(failure.cases.pattern()).arg(failure.count);
  }
  return surprises;
}

Recipe shapedFor(Recipe recipe, const Model& model, std::span<const Tensor> inputs) {
  for (const auto& [id, input] : std::views::zip(model.graph->inputs, inputs)) {
    if (!input.container()) recipe.inputShapes[model.graph->values[id].name] = input.extents();
  }
  return recipe;
}

void verifyVectors(const Runner& run) {
  const QStringList surprises = surprisesOf(run);
  for (const QString& line : surprises) qWarning().noquote() << line;
  QCOMPARE(surprises.size(), 0);
}

}  // namespace

/// ONNX's test vectors: each gives the right answer, unless docs/operators.md says why not.
class ConformanceTest : public QObject {
  Q_OBJECT

 private slots:
  void initTestCase() { QVERIFY2(fs::exists(onnxTestData), "ONNX's Python package is not installed"); }

  void onTheEvaluator() { verifyVectors(evaluateModel); }

  void onTheCpu() {
    const auto backend = makeCpuBackend({});
    verifyVectors([&](const Model& model, std::span<const Tensor> inputs) {
      const auto executable =
          backend->compile(makePlan(model, shapedFor({.running = {.noFallback = true}}, model, inputs), avx2), {});
      executable->bind(inputs);
      executable->run();
      return executable->outputs();
    });
  }

  /// A sample, as drivers are slow to compile. FUSESCOPE_EVERY=1 takes every case.
  void onVulkan() {
    const int every =
        qEnvironmentVariableIsSet("FUSESCOPE_EVERY") ? qEnvironmentVariableIntValue("FUSESCOPE_EVERY") : 16;
    VulkanBench full;
    VulkanBench minimal({.restrict = toTheMinimum});
    const std::set<fs::path> folders(fs::directory_iterator(fs::path(onnxTestData) / "node"), {});
    QStringList surprises;
    for (const fs::path& folder : folders | std::views::stride(std::max(every, 1))) {
      if (outcomeOf(folder, evaluateModel).kind != "passes") continue;
      for (VulkanBench* bench : {&full, &minimal}) {
        const CaseOutcome outcome = outcomeOf(folder, [&](const Model& model, std::span<const Tensor> inputs) {
          return bench->run(model, inputs, shapedFor(test::onVulkan(), model, inputs)).outputs;
        });
        const QString said = QString::fromStdString(outcome.detail) + bench->takeMessages();
        if (said.isEmpty()) continue;
        surprises << QString::fromStdString(folder.filename().string());
        qWarning().noquote() << surprises.back() << (bench == &minimal ? "with the least:" : ":") << said;
      }
    }
    QCOMPARE(surprises, QStringList());
  }
};

FUSESCOPE_TEST(ConformanceTest)

}  // namespace fusescope::test

#include "conformance_test.moc"
