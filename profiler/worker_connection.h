#pragma once

#include <atomic>
#include <filesystem>
#include <memory>
#include <mutex>

#include "profiler/process.h"
#include "profiler/protocol.h"

namespace fusescope {

/// A worker process, and the conversation with it. Worker says how calls behave.
class WorkerConnection {
 public:
  explicit WorkerConnection(std::filesystem::path program = {});

  void start();
  [[nodiscard]] int processId() const { return m_processId; }
  protocol::Result call(const protocol::Request& request, const Monitor& monitor);

 private:
  Process& ensureRunning();
  std::string finish();

  std::filesystem::path m_program;
  std::mutex m_turn;
  std::unique_ptr<Process> m_process;
  std::atomic<int> m_processId = 0;
};

}  // namespace fusescope
