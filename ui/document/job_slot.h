#pragma once

#include <QObject>
#include <QThreadPool>
#include <functional>
#include <stop_token>
#include <utility>

#include "model/error.h"
#include "profiler/job.h"

namespace fusescope::ui {

/// Runs one kind of work off the UI thread. Starting a job asks the one before it to stop and makes its result stale:
/// a stale job reports nothing, neither progress nor a result nor an error.
class JobSlot : public QObject {
  Q_OBJECT

 public:
  JobSlot() = default;
  /// Cancels, and waits for the work to notice. Declare a slot after whatever its work refers to.
  ~JobSlot() override;

  /// Calls `work(monitor)` on another thread, and then `done(result)` on this one.
  template <class Work, class Done>
  void start(Work work, Done done) {
    launch([work = std::move(work), done = std::move(done)](const Monitor& monitor) -> Delivery {
      return [done, result = work(monitor)]() mutable { done(std::move(result)); };
    });
  }
  /// For work that has no result.
  void start(const std::function<void(const Monitor&)>& work);
  void cancel();

  [[nodiscard]] bool isBusy() const { return m_busy; }

 signals:
  void busyChanged();
  void progressed(const fusescope::Progress& progress);
  void failed(const fusescope::Error& error);

 private:
  using Delivery = std::function<void()>;

  void launch(std::function<Delivery(const Monitor&)> work);
  void post(const std::stop_token& stop, Delivery delivery);

  std::stop_source m_stop;
  bool m_busy = false;
  QThreadPool m_threads;
};

}  // namespace fusescope::ui
