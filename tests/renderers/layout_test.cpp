#include <QPainterPath>
#include <QTest>
#include <random>
#include <set>

#include "model/hierarchy/hierarchy.h"
#include "renderers/layout/metrics.h"
#include "renderers/scene.h"
#include "tests/renderers/diagrams.h"
#include "tests/support/large_graphs.h"
#include "tests/support/registry.h"

namespace fusescope::test {
namespace {

bool crosses(const Scene::Wire& wire, const QRectF& rect) {
  const QRectF inside = rect.adjusted(0.5, 0.5, -0.5, -0.5);
  if (!wire.bounds().intersects(inside)) return false;
  const double middle = (wire.bend + wire.to.y()) / 2;
  QPainterPath path(wire.from);
  path.lineTo(wire.from.x(), wire.bend);
  path.cubicTo({wire.from.x(), middle}, {wire.to.x(), middle}, wire.to);
  const int steps = qCeil(path.length() / 3);
  for (int step = 0; step <= steps; ++step) {
    if (inside.contains(path.pointAtPercent(static_cast<double>(step) / std::max(steps, 1)))) return true;
  }
  return false;
}

/// What is wrong in one open block. As all that it holds must lie inside it, this covers the whole picture.
QString faultIn(const Scene& scene, ItemId block) {
  const Diagram::Item& item = scene.diagram->items[block];
  const QRectF& outer = scene.boxes[block].rect;
  if (item.children.size() > Hierarchy::maxChildren + 22) return "it has too many children";
  std::vector<QRectF> rects;
  rects.reserve(item.children.size());
  for (const ItemId child : item.children) rects.push_back(scene.boxes[child].rect);
  for (const Scene::Tag& tag : scene.tagsIn(block)) rects.push_back(tag.rect);
  if (block != Diagram::root) rects.emplace_back(outer.topLeft(), QSizeF(headerWidth(item), metrics::titleHeight));

  for (std::size_t i = 0; i < rects.size(); ++i) {
    if (rects[i].isEmpty() || !outer.contains(rects[i])) return QString("box %1 is not inside").arg(i);
    for (std::size_t j = 0; j < i; ++j) {
      if (rects[i].intersects(rects[j])) return QString("boxes %1 and %2 overlap").arg(j).arg(i);
    }
    for (const Scene::Wire& wire : scene.wiresIn(block)) {
      if (crosses(wire, rects[i])) return QString("a wire runs through box %1").arg(i);
    }
  }
  for (const Scene::Wire& wire : scene.wiresIn(block)) {
    if (!outer.contains(wire.from) || !outer.contains(wire.to)) return "a wire is not inside";
  }
  return {};
}

/// Whether one can follow the signal, down its wires and through its label, from one card to the other.
bool isJoined(const Scene& scene, int signal, const QRectF& from, const QRectF& to) {
  std::vector<std::pair<QPointF, QPointF>> steps;
  for (const Scene::Wire& wire : scene.wires) {
    if (wire.signal == signal) steps.emplace_back(wire.from, wire.to);
  }
  for (const Scene::Tag& tag : scene.tags) {
    const double x = tag.rect.center().x();
    if (tag.signal == signal) steps.emplace_back(QPointF(x, tag.rect.top()), QPointF(x, tag.rect.bottom()));
  }
  std::ranges::sort(steps, {}, [](const auto& step) { return std::pair(step.first.y(), step.second.y()); });
  std::vector<QPointF> reached;
  for (const auto& [start, end] : steps) {
    if (from.contains(start) || std::ranges::contains(reached, start)) reached.push_back(end);
  }
  return std::ranges::any_of(reached, [&](QPointF point) { return to.contains(point); });
}

QString faultOf(const Scene& scene) {
  const Diagram& diagram = *scene.diagram;
  for (ItemId item = 0; item < std::ssize(diagram.items); ++item) {
    if (scene.isShown(item) != (scene.folds.shownFor(diagram, item) == item)) return "the wrong items are shown";
    const QString fault = scene.isShown(item) && scene.folds.isOpen(item) ? faultIn(scene, item) : QString();
    if (!fault.isEmpty()) return "in '" + diagram.items[item].title + "', " + fault;
  }
  std::set<ItemId> withStub;
  for (const Scene::Tag& tag : scene.tags) {
    if (tag.kind == Scene::Tag::Kind::StubIn) withStub.insert(tag.card);
  }
  for (const Diagram::Link& link : diagram.links) {
    if (link.isBackward) return "the blocks form a cycle";
    const ItemId from = scene.folds.shownFor(diagram, diagram.tensors[link.signal].producer);
    const ItemId to = scene.folds.shownFor(diagram, link.consumer);
    if (from == to || (link.isStub && withStub.contains(to))) continue;
    if (!isJoined(scene, link.signal, scene.rectOf(from), scene.rectOf(to))) return "a link is not drawn";
  }
  return {};
}

class LayoutTest : public QObject {
  Q_OBJECT

 private slots:
  void nothingOverlapsOnRandomGraphs() {
    const int seeds = qEnvironmentVariableIntegerValue("FUSESCOPE_LAYOUT_SEEDS").value_or(40);
    for (int seed = 0; seed < seeds; ++seed) {
      const DiagramPtr diagram =
          diagramOf(seed % 4 == 0 ? randomModel(seed, 30) : tangledModel(seed, 1 + seed * 37 % 150));
      Folds folds = Folds::allOpen(*diagram);
      std::mt19937 random(seed);
      for (int round = 0; round < 2; ++round) {
        const QString fault = faultOf(*layOut(diagram, folds));
        QVERIFY2(fault.isEmpty(), qPrintable(QString("seed %1, round %2: %3").arg(seed).arg(round).arg(fault)));
        for (ItemId item = 0; item < std::ssize(diagram->items); ++item)
          folds.setOpen(*diagram, item, random() % 3 > 0);
      }
    }
  }

  void nothingOverlapsOnHardShapes() {
    for (const Model& model :
         {layeredModel(200, true), layeredModel(200, false), chainModel(200), fanOutModel(300), denseModel(120, 40)}) {
      const DiagramPtr diagram = diagramOf(model);
      for (const int depth : {0, 1, 99}) QCOMPARE(faultOf(*layOut(diagram, Folds::toDepth(*diagram, depth))), "");
    }
  }

  void aMaskBecomesStubs() {
    const DiagramPtr diagram = diagramOf(layeredModel(240, true));
    const ScenePtr scene = layOut(diagram, Folds::allOpen(*diagram));
    QCOMPARE(std::ranges::count(scene->tags, "mask", &Scene::Tag::text), 11);
    QCOMPARE(std::ranges::count(scene->tags, "mask · 11 uses", &Scene::Tag::text), 1);
  }

  void labelsEachEdgeWithItsShape() {
    const DiagramPtr diagram = diagramOf(stemAndHead());
    QStringList shapes;
    const ScenePtr scene = layOut(diagram, Folds::toDepth(*diagram, 0));
    for (const Scene::Tag& tag : scene->tags) shapes += tag.text;
    QCOMPARE(shapes.join(' '), "[batch, 3, 8, 8] [batch, 4, 6, 6] [batch, 1]");
  }

  void opensAtADepthThatFits() {
    const DiagramPtr diagram = diagramOf(layeredModel(80, true));
    QCOMPARE(Folds::fitting(diagram, {300, 200}), Folds::toDepth(*diagram, 0));
    QCOMPARE(Folds::fitting(diagram, {1000, 500}), Folds::toDepth(*diagram, 1));
    QCOMPARE(Folds::fitting(diagram, {9000, 9000}), Folds::allOpen(*diagram));
  }

  void findsWhatIsAtAPoint() {
    const DiagramPtr diagram = diagramOf(tangledModel(5, 100));
    const ScenePtr scene = layOut(diagram, Folds::allOpen(*diagram));
    for (ItemId item = 1; item < std::ssize(diagram->items); ++item) {
      QCOMPARE(scene->itemAt(scene->rectOf(item).topLeft() + QPointF(5, 5)), item);
      if (!diagram->items[item].isFoldable()) QCOMPARE(scene->cardsIn(scene->rectOf(item)), std::vector{item});
    }
  }
};

FUSESCOPE_TEST(LayoutTest)

}  // namespace
}  // namespace fusescope::test

#include "layout_test.moc"
