#include <QTest>
#include <cmath>
#include <limits>
#include <ranges>

#include "model/lowering.h"
#include "model/system/files.h"
#include "optimizer/schedule.h"
#include "tests/backends/running.h"
#include "tests/support/failures.h"
#include "tests/support/models.h"
#include "tests/support/registry.h"
#include "tests/support/scratch_folder.h"
#include "tests/support/tensors.h"

namespace fusescope::test {
namespace {

std::vector<float> applied(const std::string& op, const std::vector<float>& values) {
  const Model model = modelOf(formatted("g (float[{0}] x) => (float[{0}] y) {{ y = {1}(x) }}", values.size(), op));
  const std::array inputs{Tensor::ofFloats({std::ssize(values)}, values)};
  const Tensor result = runPlan(makePlan(model, {}, Target::host()), inputs)[0];
  return {std::from_range, result.as<float>()};
}

/// A copy of a plan with its schedule changed, as a bug in the planner might leave it.
PlanPtr spoiled(const PlanPtr& plan, const std::function<void(Schedule&)>& spoil) {
  Schedule schedule = *plan->schedule;
  spoil(schedule);
  Plan copy = *plan;
  copy.schedule = std::make_shared<const Schedule>(std::move(schedule));
  return std::make_shared<const Plan>(std::move(copy));
}

std::vector<std::filesystem::path> filesIn(const std::filesystem::path& folder) {
  return {std::filesystem::directory_iterator(folder), std::filesystem::directory_iterator()};
}

constexpr auto repeatedBlocks =
    "g (float[6,16] x, float[16,16] u, float[16,16] w) => (float[6,16] y)"
    "{ a = MatMul(x, u)  b = Relu(a)  c = MatMul(b, w)  y = Relu(c) }";

}  // namespace

class CpuTest : public QObject {
  Q_OBJECT

 private slots:
  void functionsKeepTheirStatedError_data() {
    QTest::addColumn<double>("limit");
    QTest::addColumn<double>("statedError");
    QTest::newRow("Exp") << 87.3 << 2e-7;
    QTest::newRow("Erf") << 5.0 << 5e-7;
    QTest::newRow("Tanh") << 11.0 << 5e-7;
  }
  void functionsKeepTheirStatedError() {
    QFETCH(const double, limit);
    QFETCH(const double, statedError);
    const std::string op = QTest::currentDataTag();
    const auto exact = [&](double x) { return op == "Exp" ? std::exp(x) : op == "Erf" ? std::erf(x) : std::tanh(x); };
    constexpr int steps = 200'000;
    std::vector<float> values;
    for (int step = -steps; step <= steps; ++step) values.push_back(static_cast<float>(limit * step / steps) + 1e-20F);
    double worst = 0;
    for (const auto& [x, y] : std::views::zip(values, applied(op, values)))
      worst = std::max(worst, std::abs(y / exact(x) - 1));
    QCOMPARE_LT(worst, statedError);

    constexpr float infinity = std::numeric_limits<float>::infinity();
    const std::vector<float> ends{-infinity, -3e38F, -200, 0, 200, 3e38F, infinity};
    for (const auto& [x, y] : std::views::zip(ends, applied(op, ends))) QVERIFY(y == static_cast<float>(exact(x)));
    QVERIFY(std::isnan(applied(op, {std::nanf("")})[0]));
  }

  void sinesKeepTheirStatedErrorAtAnySize() {
    std::vector<float> values{1e-30F, 3e38F, -1e9F};
    for (int step = -200'000; step <= 200'000; ++step)
      values.push_back(static_cast<float>(std::sinh(step / 17'000.0)) + 1e-20F);
    for (const bool isSine : {true, false}) {
      double worst = 0;
      for (const auto& [x, y] : std::views::zip(values, applied(isSine ? "Sin" : "Cos", values)))
        worst = std::max(worst, std::abs((y / (isSine ? std::sin(double{x}) : std::cos(double{x}))) - 1));
      QCOMPARE_LT(worst, 3e-7);
    }
    for (const float x : {std::nanf(""), std::numeric_limits<float>::infinity()})
      QVERIFY(std::isnan(applied("Sin", {x})[0]));
  }

  void aNanIsNeverHidden() { QVERIFY(std::isnan(applied("Relu", std::vector(20, std::nanf("")))[3])); }

  void anIndexOutOfRangeNamesItsNode() {
    const Model model = modelOf(
        "g (int64[2] ids, float[5,8] words, float[3,8] kinds) => (float[2,8] y)"
        "{ [word] a = Gather(words, ids)  [kind] b = Gather(kinds, ids)  y = Add(a, b) }");
    const PlanPtr plan = makePlan(withSeededWeights(model), {}, avx2);
    const auto run = [&](std::int64_t id) {
      return runPlan(plan, std::array{Tensor::ofIntegers({2}, Extents{-1, id})});
    };
    QCOMPARE(run(2).size(), 1);
    VERIFY_FAILS(run(4), "Gather 'kind': index 4 is out of range for an axis of 3");
    VERIFY_FAILS(run(-9), "Gather 'word': index -9 is out of range");
  }

  void aWrongInputIsNamed() {
    const PlanPtr plan = makePlan(modelOf("g (float[2] pixels) => (float[2] y) { y = Relu(pixels) }"), {}, avx2);
    VERIFY_FAILS(runPlan(plan, std::array{seededTensor(ElementType::Float32, {3}, 1)}), "'pixels' must be float32[2]");
  }

  void checksCatchABadPlan() {
    const Model model = modelOf("g (float[64] x) => (float[64] y) { a = Exp(x)  b = Neg(x)  y = Add(a, b) }");
    const PlanPtr plan = makePlan(model, {.fusionOff = {"all"}}, avx2);
    const auto bufferOf = [](Schedule& schedule, int kernel) -> Buffer& {
      return schedule.buffers[schedule.placements[schedule.kernels[kernel].writes[0]].buffer];
    };
    const PlanPtr tooSmall = spoiled(plan, [&](Schedule& schedule) { bufferOf(schedule, 0).bytes -= 4; });
    const PlanPtr shared =
        spoiled(plan, [&](Schedule& schedule) { bufferOf(schedule, 1).offset = bufferOf(schedule, 0).offset; });
    VERIFY_FAILS(runPlan(tooSmall, seededInputs(model), {.checks = true}), "bounds of 'a'", Error::Kind::Internal);
    VERIFY_FAILS(runPlan(shared, seededInputs(model), {.checks = true}), "'a' outside its lifetime",
                 Error::Kind::Internal);
  }

  void kernelsAreCachedByTheirCode() {
    const ScratchFolder cache;
    const Model model = withSeededWeights(modelOf(repeatedBlocks));
    const PlanPtr plan = makePlan(model, {}, avx2);
    const auto errorOfARun = [&] {
      const auto executable = makeCpuBackend(cache.path())->compile(plan, {});
      executable->bind(seededInputs(model));
      executable->run();
      return relativeError(executable->outputs(), evaluateModel(model, seededInputs(model)));
    };
    QCOMPARE_LT(errorOfARun(), 1e-5);
    QCOMPARE(plan->clusters.size(), 2);
    QCOMPARE(filesIn(cache.path()).size(), 1);

    const std::filesystem::path file = filesIn(cache.path())[0];
    const auto written = std::filesystem::last_write_time(file);
    QCOMPARE_LT(errorOfARun(), 1e-5);
    QVERIFY(std::filesystem::last_write_time(file) == written);

    const std::string intact = readFile(file);
    for (const std::string& damaged :
         {std::string(), intact.substr(0, 100), std::string(intact).replace(80, 40, 40, '\0')}) {
      writeFile(file, damaged);
      QCOMPARE_LT(errorOfARun(), 1e-5);
      QVERIFY(readFile(file) == intact);
    }
  }

  void debugBuildsAgreeAndLeaveTheirFiles() {
    const ScratchFolder folder;
    const Model model = withSeededWeights(modelOf(repeatedBlocks));
    const CompileOptions options{
        .optimize = false, .debugSymbols = true, .sourceFolder = folder / "source", .reportFolder = folder / "report"};
    const std::vector<Tensor> inputs = seededInputs(model);
    QCOMPARE_LT(relativeError(runPlan(makePlan(model, {}, avx2), inputs, options), evaluateModel(model, inputs)), 1e-5);
    QVERIFY(readFile(filesIn(folder / "source").at(1)).contains("DISubprogram(name: \"cluster"));
    const std::string report = readFile(filesIn(folder / "report").at(1));
    for (const char* part : {"6×16 register tile", "vector width: 8", "LLVM remark", ".text"})
      QVERIFY2(report.contains(part), part);
  }
};

FUSESCOPE_TEST(CpuTest)

}  // namespace fusescope::test

#include "cpu_test.moc"
