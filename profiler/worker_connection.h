#pragma once

#include <atomic>
#include <filesystem>
#include <map>
#include <memory>
#include <mutex>

#include "model/system/process.h"
#include "profiler/protocol.h"
#include "profiler/remote/parcel.h"

namespace fusescope {

/// A worker process, here or behind ssh, and the conversation with it. Worker says how calls behave.
class WorkerConnection {
 public:
  /// With an address, the worker is that machine's own.
  explicit WorkerConnection(std::filesystem::path program = {}, std::string address = {});

  void start();
  [[nodiscard]] int processId() const { return m_processId; }
  [[nodiscard]] const std::string& address() const { return m_address; }
  protocol::Result call(protocol::Request request, const Monitor& monitor);

 private:
  Process& ensureRunning();
  void awaitGreeting();
  void pack(std::vector<protocol::Task>& tasks);
  protocol::Reply converse(const protocol::Request& request, const Monitor& monitor);
  /// Ends the process, and throws why it did not answer.
  [[noreturn]] void fail(const protocol::Request& request);
  void finish();

  std::filesystem::path m_program;
  std::string m_address;
  std::mutex m_turn;
  std::unique_ptr<Process> m_process;
  std::atomic<int> m_processId = 0;
  bool m_hasGreeted = false;  ///< this process
  bool m_wasReached = false;  ///< by any
  std::string m_system;       ///< of a remote machine: "Linux aarch64"
  std::map<std::filesystem::path, remote::Parcel> m_parcels;
};

}  // namespace fusescope
