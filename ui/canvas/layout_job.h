#pragma once

#include <QObject>
#include <functional>
#include <future>
#include <thread>

#include "renderers/scene.h"

namespace fusescope {

/// Runs one layout at a time on another thread. A newer one cancels the one before.
class LayoutJob : public QObject {
 public:
  using Work = std::function<ScenePtr(const std::stop_token&)>;
  /// Gets the scene, or null and the cause of the failure.
  using Done = std::function<void(const ScenePtr&, const QString&)>;

  /// A quick layout is done before this returns, so that nothing flickers. Otherwise `done` comes from the event loop.
  void start(Work work, Done done);
  void cancel();
  [[nodiscard]] bool isBusy() const { return m_result.valid(); }

 private:
  void deliver();

  std::future<ScenePtr> m_result;
  Done m_done;
  std::jthread m_thread;  ///< last, so that it is joined first
};

}  // namespace fusescope
