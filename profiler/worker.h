#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "profiler/job.h"
#include "profiler/profile.h"

namespace fusescope {

struct RunResult {
  std::vector<Tensor> outputs;
  Profile profile;  ///< from run(), of that one run, which had no warm-up
};

/// Runs models in a separate process, which lives on between calls and keeps its model and its compiled kernels.
/// Calls block, and take turns if they come from several threads. Cancelling one kills the process and throws
/// Error::Kind::Cancelled; if the process dies, the call throws Error::Kind::Internal. The next call starts a new one.
/// A job whose Recipe names a remote machine runs in a second process, there, and may throw Error::Kind::LostLink.
class Worker {
 public:
  /// `program` is `fusescope-worker` beside this program, unless it is given.
  explicit Worker(std::filesystem::path program = {});
  ~Worker();
  Worker(const Worker&) = delete;
  Worker& operator=(const Worker&) = delete;

  /// Starts the local process ahead of the first call, and does not wait for it.
  void start();
  /// Of the local process; 0 if none is running.
  [[nodiscard]] int processId() const;

  Profile profile(const Job& job, const Effort& effort = {}, const Monitor& monitor = {});
  /// As profile(), with the outputs of the last run.
  RunResult profileWithOutputs(const Job& job, const Effort& effort = {}, const Monitor& monitor = {});
  /// As profile(), but the jobs take turns, so that drift hits all alike. The effort is for each.
  std::vector<Profile> profileInTurn(std::span<const Job> jobs, const Effort& effort = {}, const Monitor& monitor = {});
  RunResult run(const Job& job, const Monitor& monitor = {});
  /// The latency of each job, measured in alternation so that drift hits all alike. The effort is for each.
  std::vector<Timing> race(std::span<const Job> jobs, const Effort& effort = {}, const Monitor& monitor = {});
  /// The outputs from ONNX Runtime, or nothing if it is not installed. It optimizes only if it is `running.backend`.
  std::optional<std::vector<Tensor>> runOnOnnxRuntime(const std::filesystem::path& file, std::span<const Tensor> inputs,
                                                      const Monitor& monitor = {}, const Running& running = {});
  /// The code of each of these clusters, which are numbered as in the Plan that a run settles on.
  std::vector<std::vector<Listing>> listings(const Job& job, std::vector<int> clusters, const Monitor& monitor = {});
  /// Of the back end "vulkan", or the execution providers of "onnxruntime". See listDevices() for all.
  DeviceList devices(const Running& running, const Monitor& monitor = {});

 private:
  class Connections;

  std::unique_ptr<Connections> m_connections;
};

}  // namespace fusescope
