#include "ui/canvas/canvas.h"

#include <QSignalSpy>
#include <QTest>

#include "tests/renderers/diagrams.h"
#include "tests/support/large_graphs.h"
#include "tests/support/registry.h"
#include "ui/canvas/descriptions.h"

namespace fusescope::test {
namespace {

class CanvasTest : public QObject {
  Q_OBJECT

  void settle() { QTRY_VERIFY_WITH_TIMEOUT(!m_canvas->isBusy(), 60'000); }

  void show(const Model& model) {
    m_canvas->setDiagram(diagramOf(model));
    settle();
  }

  [[nodiscard]] ItemId item(const QString& title) const { return itemTitled(*m_canvas->diagram(), title); }
  [[nodiscard]] QPoint middleOf(const QString& title) const { return m_canvas->rectOf(item(title)).center().toPoint(); }
  [[nodiscard]] QString selected() const {
    return QString::fromStdString(
        joined(m_canvas->selection(), " ", [](const NodePath& path) { return path.toString(); }));
  }

  void drag(QPoint from, QPoint to, Qt::KeyboardModifiers modifiers = {}) {
    QTest::mousePress(m_canvas.get(), Qt::LeftButton, modifiers, from);
    QMouseEvent move(QEvent::MouseMove, to, m_canvas->mapToGlobal(to), Qt::NoButton, Qt::LeftButton, modifiers);
    QCoreApplication::sendEvent(m_canvas.get(), &move);
    QTest::mouseRelease(m_canvas.get(), Qt::LeftButton, modifiers, to);
  }

  std::unique_ptr<Canvas> m_canvas;

 private slots:
  void init() {
    m_canvas = std::make_unique<Canvas>();
    m_canvas->resize(900, 700);
    m_canvas->show();
    show(stemAndHead());
  }
  void cleanup() { m_canvas.reset(); }

  void opensWithAllInView() {
    QVERIFY(m_canvas->folds().isOpen(item("stem")));
    QVERIFY(QRectF(m_canvas->rect()).contains(m_canvas->rectOf(Diagram::root)));
    QVERIFY(!m_canvas->findChild<QWidget*>("minimap")->isVisible());
  }

  void selectsByClickAndBand() {
    const QSignalSpy changes(m_canvas.get(), &Canvas::selectionChanged);
    QTest::mouseClick(m_canvas.get(), Qt::LeftButton, {}, middleOf("Relu"));
    QCOMPARE(selected(), "1");
    QCOMPARE(m_canvas->findChild<QWidget*>("breadcrumbs")->accessibleDescription(), "Model / stem / Relu");
    QTest::mouseClick(m_canvas.get(), Qt::LeftButton, Qt::ControlModifier, middleOf("ArgMax"));
    QCOMPARE(selected(), "1 3");
    drag({20, middleOf("Conv").y()}, middleOf("Flatten"), Qt::ShiftModifier);
    QCOMPARE(selected(), "0 1 2");
    QTest::mouseClick(m_canvas.get(), Qt::LeftButton, {}, {890, 300});
    QCOMPARE(selected(), "");
    QCOMPARE(changes.count(), 4);
  }

  void showsASelectionFromElsewhereWithoutEcho() {
    m_canvas->collapseAll();
    settle();
    const QSignalSpy changes(m_canvas.get(), &Canvas::selectionChanged);
    m_canvas->setSelection({{{1}}});
    const QRectF folded = m_canvas->rectOf(item("stem"));
    QCOMPARE(m_canvas->grab().toImage().pixelColor(QPoint(qRound(folded.left()) + 1, qRound(folded.center().y()))),
             Theme::light().accent);
    m_canvas->revealSelection();
    settle();
    QVERIFY(m_canvas->folds().isOpen(item("stem")));
    QVERIFY(!m_canvas->folds().isOpen(item("head")));
    QCOMPARE(changes.count(), 0);
  }

  void keepsABlockUnderThePointerAsItOpensAndFolds() {
    m_canvas->collapseAll();
    settle();
    const QPoint pointer = m_canvas->rectOf(item("head")).topLeft().toPoint() + QPoint(70, 14);
    for (const bool open : {true, false}) {
      QTest::mouseDClick(m_canvas.get(), Qt::LeftButton, {}, pointer);
      settle();
      QCOMPARE(m_canvas->folds().isOpen(item("head")), open);
      QCOMPARE(m_canvas->scene()->itemAt(m_canvas->camera().toScene(pointer)), item("head"));
    }
  }

  void pansAndZoomsAroundThePointer() {
    const QPoint before = middleOf("Relu");
    drag({800, 300}, {750, 340});
    const QPoint pointer = middleOf("Relu");
    QCOMPARE(pointer, before + QPoint(-50, 40));
    QWheelEvent wheel(pointer, pointer, {}, {0, 240}, {}, Qt::ControlModifier, Qt::NoScrollPhase, false);
    QCoreApplication::sendEvent(m_canvas.get(), &wheel);
    const double afterWheel = m_canvas->zoom();
    QCOMPARE_GT(afterWheel, 1.2);
    QNativeGestureEvent pinch(Qt::ZoomNativeGesture, QPointingDevice::primaryPointingDevice(), 2, pointer, pointer,
                              pointer, 0.5, {});
    QCoreApplication::sendEvent(m_canvas.get(), &pinch);
    QCOMPARE(m_canvas->zoom(), afterWheel * 1.5);
    QCOMPARE_LE((middleOf("Relu") - pointer).manhattanLength(), 2);
  }

  void followsLinksByKeyboard() {
    for (const Qt::Key key : {Qt::Key_Home, Qt::Key_Down, Qt::Key_Down, Qt::Key_Down})
      QTest::keyClick(m_canvas.get(), key);
    QCOMPARE(m_canvas->currentItem(), item("Flatten"));
    QVERIFY(m_canvas->accessibleDescription().startsWith("Flatten. /head/Flatten"));
    for (const Qt::Key key : {Qt::Key_Up, Qt::Key_Backspace, Qt::Key_Return}) QTest::keyClick(m_canvas.get(), key);
    QCOMPARE(selected(), "0 1");
    QVERIFY(!m_canvas->folds().isOpen(item("stem")));
  }

  void goesToASearchResultAndBack() {
    show(layeredModel(2000, true));
    const Camera start = m_canvas->camera();
    const Folds folds = m_canvas->folds();
    QCOMPARE(m_canvas->search("op:Softmax"), 100);
    const ItemId far = item("layers.77") + 1;
    m_canvas->goTo(far);
    settle();
    QVERIFY(m_canvas->scene()->isShown(far));
    QVERIFY(QRectF(m_canvas->rect()).contains(m_canvas->rectOf(far)));
    QVERIFY(m_canvas->findChild<QWidget*>("minimap")->isVisible());
    m_canvas->goBack();
    settle();
    QVERIFY(m_canvas->camera() == start && m_canvas->folds() == folds);
    m_canvas->goForward();
    settle();
    QCOMPARE(m_canvas->currentItem(), far);
    QVERIFY(!m_canvas->canGoForward());
  }

  void anOverlayMovesNothing() {
    const ScenePtr scene = m_canvas->scene();
    const QImage before = m_canvas->grab().toImage();
    m_canvas->setOverlay({.count = Overlay::Count::Macs});
    QCOMPARE(m_canvas->scene(), scene);
    QVERIFY(m_canvas->grab().toImage() != before);
  }

  void aNewDiagramCancelsTheLayoutUnderWay() {
    m_canvas->setDiagram(diagramOf(tangledModel(1, 5000)));
    m_canvas->expandAll();
    show(stemAndHead());
    QCOMPARE(m_canvas->scene()->diagram, m_canvas->diagram());
  }

  void aTooltipShowsMarkupAsText() {
    show(edited(chainModel(1), [](Graph& graph) { graph.nodes[0].name = "<img src=x>"; }));
    const QString tooltip =
        tooltipAt(m_canvas->camera().toScene(middleOf("Relu")), *m_canvas->scene(), m_canvas->look().colouring);
    QVERIFY2(tooltip.contains("&lt;img src=x&gt;"), qPrintable(tooltip));
  }
};

FUSESCOPE_TEST(CanvasTest)

}  // namespace
}  // namespace fusescope::test

#include "canvas_test.moc"
