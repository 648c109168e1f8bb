#include "ui/canvas/layout_job.h"

namespace fusescope {

void LayoutJob::start(Work work, Done done) {
  constexpr std::chrono::milliseconds patience(50);
  cancel();
  std::packaged_task<ScenePtr(const std::stop_token&)> task(std::move(work));
  m_result = task.get_future();
  m_done = std::move(done);
  m_thread = std::jthread([this, task = std::move(task)](const std::stop_token& stop) mutable {
    task(stop);
    QMetaObject::invokeMethod(this, [this] { deliver(); }, Qt::QueuedConnection);
  });
  m_result.wait_for(patience);
  deliver();
}

void LayoutJob::cancel() {
  m_thread = {};  // it stops after the block that it is at
  m_result = {};
}

void LayoutJob::deliver() {
  if (!m_result.valid() || m_result.wait_for(std::chrono::seconds(0)) != std::future_status::ready) return;
  ScenePtr scene;
  QString failure;
  try {
    scene = m_result.get();
  } catch (const std::exception& error) {
    failure = QString::fromUtf8(error.what());
  }
  std::exchange(m_done, {})(scene, failure);
}

}  // namespace fusescope
