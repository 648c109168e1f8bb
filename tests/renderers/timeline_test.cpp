#include <QTest>

#include "renderers/charts/timeline_chart.h"
#include "tests/renderers/counting_surface.h"
#include "tests/support/registry.h"

namespace fusescope {

class TimelineTest : public QObject {
  Q_OBJECT

  static Timeline timelineOf(std::vector<TimeSpan> spans) {
    const Plan plan{.clusters = {{.name = "stem", .summary = "Conv"}, {.name = "rare", .summary = "Relu"}}};
    return Timeline({.plan = std::make_shared<const Plan>(plan), .trace = {.spans = std::move(spans)}});
  }

 private slots:
  void sortsLanesAndPartsTheirSpans() {
    const Timeline timeline = timelineOf({{.lane = "Thread 10", .cluster = 0, .duration = 1},
                                          {.lane = "Thread 2", .cluster = 1, .start = 2, .duration = 3},
                                          {.lane = "Thread 2", .cluster = 0, .start = 0, .duration = 2.5},
                                          {.kind = TimeSpan::Kind::Host, .lane = "Host", .duration = 1}});
    QCOMPARE(joined(timeline.lanes(), ", ", std::mem_fn(&Timeline::Lane::name)), "Host, Thread 2, Thread 10");
    QCOMPARE(timeline.lanes()[1].spans[0].end, 2);
    QCOMPARE(timeline.milliseconds(), 5);
  }

  void paintsOneMarkForEachPixelAndNeverLosesTheSelection() {
    std::vector<TimeSpan> spans;
    spans.reserve(100'000);
    for (int turn = 0; turn < 100'000; ++turn)
      spans.push_back(
          {.lane = "Thread 0", .cluster = turn == 54'321 ? 1 : 0, .start = turn * 0.001, .duration = 0.0009});
    const Timeline timeline = timelineOf(std::move(spans));
    TimelineChart chart{.timeline = &timeline, .size = {800, 100}, .to = timeline.milliseconds(), .selected = {1}};
    CountingSurface whole;
    chart.paint(whole, Theme::light());
    const int marks = std::ranges::max(whole.boxes | std::views::values);
    QVERIFY(marks > 600 && marks <= 800);
    QCOMPARE(whole.boxes[Theme::light().accent.rgb()], 1);
    QVERIFY(whole.texts.contains("20 ms"));

    chart.from = 54.320;
    chart.to = 54.323;
    CountingSurface close;
    chart.paint(close, Theme::light());
    QVERIFY(close.texts.contains("rare") && close.texts.contains("54.3210 ms"));
    QCOMPARE(chart.spanAt({chart.plot().center().x(), 40}).span->cluster, 1);
    QVERIFY(!chart.spanAt({chart.plot().center().x(), 90}).span);
  }
};

FUSESCOPE_TEST(TimelineTest)

}  // namespace fusescope

#include "timeline_test.moc"
