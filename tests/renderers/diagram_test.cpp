#include <QTest>

#include "model/onnx_file.h"
#include "optimizer/plan.h"
#include "renderers/folds.h"
#include "renderers/search.h"
#include "tests/renderers/diagrams.h"
#include "tests/support/failures.h"
#include "tests/support/large_graphs.h"
#include "tests/support/registry.h"

namespace fusescope::test {
namespace {

/// A chain of Relu nodes with these names.
Model chainNamed(const QStringList& names) {
  return edited(chainModel(static_cast<int>(names.size())), [&](Graph& graph) {
    for (int i = 0; i < names.size(); ++i) graph.nodes[i].name = names[i].toStdString();
    graph.values.back().name = "y";
  });
}

QString titlesOf(const Diagram& diagram, const std::vector<ItemId>& items) {
  QStringList titles;
  for (const ItemId item : items) titles += diagram.items[item].title;
  return titles.join(' ');
}

class DiagramTest : public QObject {
  Q_OBJECT

 private slots:
  void groupsByName_data() {
    QTest::addColumn<QString>("names");
    QTest::addColumn<QString>("tree");
    QTest::newRow("slashes") << "/a/p /a/q /r" << "a{Relu Relu} Relu";
    QTest::newRow("dots, with an index") << "h.0.p h.0.q head.r" << "h.0{Relu Relu} Relu";
    QTest::newRow("fused TensorFlow names") << "a/p;b/z a/q b/r" << "a{Relu Relu} Relu";
    QTest::newRow("a module around everything") << "/m/a/p /m/a/q /m/r" << "a{Relu Relu} Relu";
    QTest::newRow("a module of one module") << "/a/b/p /a/b/q /r" << "a{Relu Relu} Relu";
    QTest::newRow("an unnamed node inside a module") << "/a/p - /a/q /r" << "a{Relu Relu Relu} Relu";
    QTest::newRow("work leaves and comes back") << "/a/p /a/q /r /a/s /a/t" << "a{Relu Relu} Relu a{Relu Relu}";
    QTest::newRow("copies") << "/l.0/p /l.0/q /l.1/p /l.1/q /r" << "l.0–1×2{l.0{Relu Relu} l.1{Relu Relu}} Relu";
    QTest::newRow("alike but no copies") << "/key/p /key/q /value/p /value/q" << "key{Relu Relu} value{Relu Relu}";
  }
  void groupsByName() {
    QFETCH(QString, names);
    QFETCH(QString, tree);
    QCOMPARE(treeOf(*diagramOf(chainNamed(names.split(' ')))), "x " + tree + " y");
  }

  void keepsInterleavedModulesWhole() {
    const Model model = modelOf(R"(g (float[2] x) => (float[2] y) {
      ["/a/1"] p = Relu(x) ["/b/1"] q = Neg(x) ["/a/2"] r = Relu(p) ["/b/2"] s = Neg(q) ["/sum"] y = Add(r, s) })");
    QCOMPARE(treeOf(*diagramOf(model)), "x a{Relu Relu} b{Neg Neg} Add y");
  }

  void groupsByExporterMetadata_data() {
    QTest::addColumn<QString>("key");
    QTest::addColumn<QString>("value");
    QTest::newRow("namespace") << "namespace" << "my.Net/body: nn.Sequential/body.0.mlp: my.Mlp/relu: aten.relu";
    QTest::newRow("name scopes") << "pkg.torch.onnx.name_scopes" << "['', 'body', 'body.0.mlp', 'relu']";
  }
  void groupsByExporterMetadata() {
    QFETCH(QString, key);
    QFETCH(QString, value);
    const Model model = edited(chainNamed({"n1", "n2", "n3", "/n4"}), [&](Graph& graph) {
      graph.nodes[0].metadata = graph.nodes[1].metadata = {{key.toStdString(), value.toStdString()}};
      graph.nodes[2].metadata = {{key.toStdString(), value.replace("mlp", "out").toStdString()}};
    });
    QCOMPARE(treeOf(*diagramOf(model)), "x body{mlp{Relu Relu} Relu} Relu y");
  }

  void findsRepeatsWithoutNames() {
    const DiagramPtr diagram = diagramOf(layeredModel(240, false));
    const Diagram::Item& repeat = diagram->items[itemTitled(*diagram, "Block 1–12")];
    QCOMPARE(repeat.repeats, 12);
    QCOMPARE(repeat.nodeCount, 240);
    QVERIFY(treeOf(*diagram, repeat.children[5]).startsWith("LayerNormalization MatMul MatMul Transpose"));
  }

  void countsEveryCopyOfALongRepeat() {
    const DiagramPtr diagram = diagramOf(layeredModel(4000, true));
    const Diagram::Item& repeat = diagram->items[itemTitled(*diagram, "layers.0–199")];
    QCOMPARE(repeat.repeats, 200);
    int copies = 0;
    for (const ItemId stretch : repeat.children) copies += diagram->items[stretch].repeats;
    QCOMPARE(copies, 200);
  }

  void countsASharedWeightOncePerBlock() {
    const Model model = layeredModel(60, true);
    const DiagramPtr diagram = diagramOf(model);
    QCOMPARE(diagram->items[Diagram::root].cost.parameters, 64);
    QCOMPARE(diagram->items[Diagram::root].cost.macs, costOf(model).macs);
    QCOMPARE(diagram->items[itemTitled(*diagram, "layers.2")].cost.parameters, 64);
    QCOMPARE(diagram->items[itemTitled(*diagram, "layers.2")].cost.macs, 9 * 8 * 8 * 8);
  }

  void drawsConstantsInsideTheirConsumer() {
    const DiagramPtr diagram = diagramOf(modelOf(R"(g (float[2, 3] x) => (float[3, 2] y) {
      shape = Constant<value = int64[2] {3, -1}>() y = Reshape(x, shape) })"));
    QCOMPARE(treeOf(*diagram), "x Reshape y");
    QCOMPARE(diagram->items[2].lines, QStringList{"const\t[3, -1]"});
    QCOMPARE(diagram->itemsOf(std::vector<NodePath>{{{0}}}), std::vector{2});
  }

  void opensBodiesWithTheirCaptures() {
    const DiagramPtr diagram = diagramOf(modelOf(R"(g (bool c, float[2] x) => (float[2] y) {
      r = Relu(x)
      y = If<then_branch = t () => (float[2] a) { a = Neg(r) }, else_branch = e () => (float[2] b) { b = Abs(x) }>(c)
    })"));
    QCOMPARE(treeOf(*diagram), "c x Relu If{then_branch{Neg a} else_branch{Abs b} If} y");
    const ItemId inner = itemTitled(*diagram, "Neg");
    QCOMPARE(titlesOf(*diagram, diagram->producersOf(inner)), "Relu");
    QCOMPARE(diagram->items[inner].origins.front().toString(), "1/0/0");
  }

  void opensLocalFunctions() {
    const DiagramPtr diagram = diagramOf(parseModel(R"(<ir_version: 8, opset_import: ["": 18, "my": 1]>
      g (float[2] x) => (float[2] y) { y = my.Twice(x) }
      <domain: "my", opset_import: ["": 18]> Twice (a) => (b) { b = Add(a, a) })"));
    QCOMPARE(treeOf(*diagram), "x Twice{function{a Add b} Twice} y");
    QCOMPARE(titlesOf(*diagram, diagram->producersOf(itemTitled(*diagram, "a"))), "x");
  }

  void marksCyclesAndDanglingInputs() {
    const DiagramPtr diagram = diagramOf(modelOf("g (float[2] x) => (float[2] y) { a = Add(x, y) y = Mul(a, ghost) }"));
    QCOMPARE(std::ranges::count(diagram->links, true, &Diagram::Link::isBackward), 1);
    QVERIFY(!diagram->items[std::ranges::find(diagram->links, true, &Diagram::Link::isBackward)->consumer]
                 .problem.isEmpty());
    QCOMPARE(diagram->items[itemTitled(*diagram, "ghost")].kind, Diagram::Kind::Missing);
  }

  void showsClustersWithTheirSchedules() {
    const Model model = stemAndHead();
    Plan plan{.model = model};
    plan.clusters = {
        {.summary = "Conv + Relu",
         .nodes = {0, 1},
         .origins = {{{0}}, {{1}}},
         .inputs = {{.graphInput = 0}},
         .loops = {{"axis 2", 6, 2}},
         .buffers = {{.name = "a", .extents = {4, 6, 6}, .tile = {4, 3, 6}, .halo = {0, 1, 0}, .bytes = 288}}},
        {.summary = "Reorder", .inputs = {{.cluster = 0}}},
        {.summary = "ArgMax", .nodes = {2, 3}, .inputs = {{.cluster = 1}}, .graphOutputs = {0}}};
    const DiagramPtr diagram = diagramOf(plan, model);
    QCOMPARE(treeOf(*diagram),
             "x stem{Conv + Relu{Conv Relu Schedule} Reorder{Reorder Schedule}} ArgMax{Flatten ArgMax Schedule} y");
    QCOMPARE(diagram->items[itemTitled(*diagram, "Schedule")].lines.join('|').simplified(),
             "Loops|axis 2 6 in tiles of 2| Buffers|a 4×6×6 · 288 B| tile 4×3×6| halo [0, 1, 0]");
    QCOMPARE(titlesOf(*diagram, diagram->producersOf(diagram->itemOfCluster(2))), "Reorder");
  }

  void tracesProducersAndConsumers() {
    const DiagramPtr diagram =
        diagramOf(modelOf("g (float[2] x) => (float[2] y, float[2] z) { a = Relu(x) y = Neg(a) z = Abs(x) }"));
    const std::vector from{itemTitled(*diagram, "Relu")};
    QCOMPARE(titlesOf(*diagram, trace(*diagram, from, Direction::Consumers)), "Relu Neg y");
    QCOMPARE(titlesOf(*diagram, trace(*diagram, from, Direction::Producers)), "x Relu");
  }

  void carriesFoldsOverToAnotherDiagram() {
    const DiagramPtr before = diagramOf(layeredModel(40, true));
    const DiagramPtr after = diagramOf(layeredModel(60, true));
    Folds folds = Folds::toDepth(*before, 1);
    folds.setOpen(*before, itemTitled(*before, "layers.1"), true);
    const Folds carried = folds.carriedOver(*before, *after);
    const ItemId layer = itemTitled(*after, "layers.1");
    QCOMPARE(carried.shownFor(*after, layer + 1), layer + 1);
    QVERIFY(!carried.isOpen(itemTitled(*after, "layers.0")));
  }

  void searches_data() {
    QTest::addColumn<QString>("query");
    QTest::addColumn<QString>("found");
    QTest::newRow("name") << "CONV1" << "Conv";
    QTest::newRow("module") << "name:head" << "head Flatten ArgMax";
    QTest::newRow("operator") << "op:relu" << "Relu";
    QTest::newRow("part of an operator") << "op:Rel" << "";
    QTest::newRow("wildcard") << "op:Arg*" << "ArgMax";
    QTest::newRow("axes") << "shape:6x6" << "Conv Relu";
    QTest::newRow("part of an axis") << "shape:44" << "";
    QTest::newRow("whole shape") << "[batch, *]" << "Flatten ArgMax";
    QTest::newRow("symbol") << "batch, 3" << "x";
    QTest::newRow("type") << "type:int64" << "ArgMax";
    QTest::newRow("regular expression") << "/^(conv|flat)/" << "Conv Flatten";
    QTest::newRow("every word") << "stem op:Relu" << "Relu";
    QTest::newRow("nothing") << "  " << "";
  }
  void searches() {
    QFETCH(QString, query);
    QFETCH(QString, found);
    const DiagramPtr diagram = diagramOf(stemAndHead());
    QCOMPARE(titlesOf(*diagram, search(*diagram, query)), found);
  }

  void refusesABrokenRegularExpression() {
    VERIFY_FAILS(search(*diagramOf(stemAndHead()), "re:(a"), "'(a' is not a regular");
  }
};

FUSESCOPE_TEST(DiagramTest)

}  // namespace
}  // namespace fusescope::test

#include "diagram_test.moc"
