// bench_memory_map: how long the window's memory map takes to paint and to hit-test, with 50,000 buffers.
#include <QApplication>
#include <QElapsedTimer>
#include <iostream>

#include "model/text.h"
#include "profiler/profile.h"
#include "tests/support/memory_samples.h"
#include "ui/panels/memory_view.h"

namespace fusescope::ui {
namespace {

double medianMilliseconds(const std::function<void(int turn)>& work) {
  std::vector<double> times;
  for (int turn = 0; turn < 41; ++turn) {
    QElapsedTimer timer;
    timer.start();
    work(turn);
    times.push_back(static_cast<double>(timer.nsecsElapsed()) * 1e-6);
  }
  return Timing::of(times).median;
}

void timeMap(int steps, int lanes) {
  const PlanPtr plan = test::crowdedPlan(50'000, steps, lanes);
  MemoryView view;
  view.resize(1200, 320);
  view.show();
  const double open = medianMilliseconds([&](int) {
    view.setPlan(nullptr);
    view.setPlan(plan);
  });
  QImage image(view.size(), QImage::Format_RGB32);
  const double hit =
      medianMilliseconds([&](int turn) { std::ignore = view.chart().blockAt({100 + (25.0 * turn), 150}); });
  std::cout << formatted("{:>8}{:>8}{:>10.2f}{:>10.3f}", steps, lanes, open, hit);
  for (int zoom = 0; zoom < 4; ++zoom) {
    std::cout << formatted("{:>10.2f}", medianMilliseconds([&](int) { view.render(&image); }));
    for (int twice = 0; twice < 2; ++twice) view.zoomIn();
  }
  std::cout << '\n';
}

}  // namespace
}  // namespace fusescope::ui

int main(int argc, char** argv) {
  const QApplication application(argc, argv);
  std::cout << "   Steps   Alive      Open  Hit test     Paint       ×4       ×16       ×64   (median ms)\n";
  fusescope::ui::timeMap(50'000, 10);
  fusescope::ui::timeMap(25'000, 100);
  fusescope::ui::timeMap(2'000, 2'500);
}
