#include "tests/optimizer/pattern_table.h"

#include <QTest>

#include "model/lowering.h"
#include "optimizer/fusion/examples.h"
#include "tests/optimizer/rewriting.h"
#include "tests/support/tensors.h"

namespace fusescope::test {

void addPatternColumns() {
  QTest::addColumn<QString>("graph");
  QTest::addColumn<QString>("left");
  QTest::addColumn<QString>("refusal");
  QTest::addColumn<PatternSetting>("setting");
}

void row(const char* name, const QString& graph, const char* left, const char* refusal, const PatternSetting& setting) {
  QTest::newRow(name) << graph << left << refusal << setting;
}

void checkPatternRow() {
  QFETCH(QString, graph);
  QFETCH(QString, left);
  QFETCH(QString, refusal);
  QFETCH(PatternSetting, setting);
  const auto optimized = [&](const Model& model) {
    return setting.exporting ? rewriteForExport(model, setting.recipe) : rewrite(model, setting.recipe);
  };
  const Model model = modelFromExample(graph.toStdString(), setting.opset);
  const Rewritten rewritten = optimized(model);
  const QString refusals = refusalsOf(rewritten);
  QCOMPARE(operatorsOf(rewritten.model), left);
  QVERIFY2(refusal.isEmpty() ? refusals.isEmpty() : refusals.contains(refusal), qPrintable(refusals));
  for (const std::int64_t size : {3, 1}) {
    const std::vector<Tensor> inputs = seededInputs(model, size, size);
    QCOMPARE_LT(relativeError(evaluateModel(rewritten.model, inputs), evaluateModel(model, inputs)), 1e-5);
  }
  QCOMPARE(appliedBy(optimized(rewritten.model)), "");
  QCOMPARE(operatorsOf(rewrite(model, {.fusionOff = {"all"}}).model), operatorsOf(model));
}

}  // namespace fusescope::test
