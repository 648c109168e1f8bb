#include <QTest>

#include "model/format/schemas.h"
#include "model/ops/operator.h"
#include "model/system/files.h"
#include "tests/model/paths.h"
#include "tests/support/registry.h"

namespace fusescope::test {
namespace {

constexpr std::string_view byFallback = "Left to ONNX Runtime";

struct TableRow {
  std::string_view runsAs;
  std::string_view note;
};
/// By domain, and then by name.
using OperatorTable = std::map<std::string, std::map<std::string, TableRow>>;

std::string_view howItRuns(const ops::Operator& op) {
  if (op.compute) return op.lower ? "Kernels or host" : "Host";
  return op.lower ? "Kernels" : "Inference";
}

OperatorTable operatorTable() {
  OperatorTable table;
  for (const format::StandardOperator& op : format::standardOperators())
    table[op.domain][op.name] = {op.hasBody ? "ONNX's body" : byFallback};
  for (const char* name : {"If", "Loop", "Scan", "SequenceMap"}) table[""][name] = {"Its own bodies"};
  for (const ops::Operator& op : ops::allOperators())
    table[std::string(op.domain)][std::string(op.name)] = {howItRuns(op), op.note};
  return table;
}

std::string markdownOf(const OperatorTable& table) {
  std::string text;
  for (const auto& [domain, rows] : table) {
    text +=
        formatted("\n### {}\n\n| Operator | Runs as | Notes |\n|---|---|---|\n", domain.empty() ? "ai.onnx" : domain);
    for (const auto& [name, row] : rows) text += formatted("| {} | {} | {} |\n", name, row.runsAs, row.note);
  }
  return text;
}

}  // namespace

class OperatorTableTest : public QObject {
  Q_OBJECT

 private slots:
  void theDefaultDomainLacksOnlyImageDecoder() {
    const OperatorTable table = operatorTable();
    for (const auto& [name, row] : table.at(""))
      QVERIFY2((row.runsAs == byFallback) == (name == "ImageDecoder"), name.c_str());
  }

  void thePageIsCurrent() {
    const std::filesystem::path file = std::filesystem::path(sourceFolder) / "docs/operators.md";
    const std::string page = readFile(file);
    const std::string current = page.substr(0, page.find("\n### ai.onnx\n")) + markdownOf(operatorTable());
    if (qEnvironmentVariableIsSet("FUSESCOPE_UPDATE_DOCS")) writeFile(file, current);
    QVERIFY2(readFile(file) == current, "Run this test with FUSESCOPE_UPDATE_DOCS=1");
  }
};

FUSESCOPE_TEST(OperatorTableTest)

}  // namespace fusescope::test

#include "operator_table_test.moc"
