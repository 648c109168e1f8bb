#include "ui/document/job_slot.h"

#include <new>

namespace fusescope::ui {

JobSlot::~JobSlot() {
  m_stop.request_stop();
  m_threads.waitForDone();
}

void JobSlot::start(const std::function<void(const Monitor&)>& work) {
  launch([work](const Monitor& monitor) -> Delivery {
    work(monitor);
    return [] {};
  });
}

void JobSlot::cancel() {
  m_stop.request_stop();
  if (std::exchange(m_busy, false)) emit busyChanged();
}

void JobSlot::launch(std::function<Delivery(const Monitor&)> work) {
  std::exchange(m_stop, std::stop_source()).request_stop();
  m_threads.start([this, work = std::move(work), stop = m_stop.get_token()] {
    if (stop.stop_requested()) return;
    const auto report = [&](const Progress& progress) { post(stop, [this, progress] { emit progressed(progress); }); };
    const auto failure = [this](const Error& error) { return [this, error] { emit failed(error); }; };
    Delivery delivery;
    try {
      delivery = work({.stop = stop, .onProgress = report});
    } catch (const Error& error) {
      delivery = failure(error);
    } catch (const std::bad_alloc&) {
      delivery = failure(internalError("there is not enough memory for this"));
    } catch (const std::exception& error) {
      delivery = failure(internalError("{}", error.what()));
    }
    post(stop, [this, delivery = std::move(delivery)] {
      m_busy = false;
      delivery();  // may start the next job, in which case the slot is never seen idle
      emit busyChanged();
    });
  });
  if (!std::exchange(m_busy, true)) emit busyChanged();
}

void JobSlot::post(const std::stop_token& stop, Delivery delivery) {
  const auto deliverUnlessStale = [stop, delivery = std::move(delivery)] {
    if (!stop.stop_requested()) delivery();
  };
  QMetaObject::invokeMethod(this, deliverUnlessStale, Qt::QueuedConnection);
}

}  // namespace fusescope::ui
