#include "app/cli/interruption.h"

#include <atomic>
#include <chrono>
#include <csignal>

namespace fusescope::cli {
namespace {

std::atomic<bool>& wasInterrupted() {
  static constinit std::atomic<bool> flag = false;
  return flag;
}

void noteInterruption(int signal) {
  wasInterrupted() = true;
  std::signal(signal, SIG_DFL);
}

}  // namespace

// A stop runs callbacks, which a signal's handler may not do, so a thread passes it on.
Interruption::Interruption()
    : m_previous(std::signal(SIGINT, noteInterruption)), m_watcher([this](const std::stop_token& ended) {
        while (!ended.stop_requested() && !wasInterrupted()) std::this_thread::sleep_for(std::chrono::milliseconds(50));
        if (wasInterrupted().exchange(false)) m_source.request_stop();
      }) {}

Interruption::~Interruption() { std::signal(SIGINT, m_previous); }

}  // namespace fusescope::cli
