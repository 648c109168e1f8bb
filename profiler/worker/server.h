#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <vector>

#include "model/stopwatch.h"
#include "optimizer/rewrite/weight_cache.h"
#include "profiler/protocol.h"
#include "profiler/worker/footprint.h"
#include "profiler/worker/judged_files.h"
#include "profiler/worker/measure.h"
#include "profiler/worker/received_models.h"

namespace fusescope {

/// The worker's side of the conversation. Between requests it keeps the models, kernels and executables of the last.
class Server {
 public:
  explicit Server(protocol::Channel channel);

  /// Answers requests until the client goes.
  void serve();

 private:
  struct Compiled {
    FileStamp source;
    Model model;
    Recipe recipe;
    PlanPtr plan;
    std::unique_ptr<Executable> executable;
    double compileMilliseconds = 0;
    PlanPtr settled;                     ///< for the inputs that are bound
    std::optional<Footprint> footprint;  ///< until its first run, if it was compiled by itself
    std::int64_t residentBytes = 0;
  };

  protocol::Reply answerNext();
  protocol::Result perform(const protocol::Request& request);
  [[nodiscard]] DeviceList devicesOf(const std::string& backend) const;
  /// Leaves a Compiled for each task in m_compiled, with its inputs bound.
  void prepare(const protocol::Request& request);
  CompileOptions reportingOptionsOf(const Recipe& recipe);
  void compile(Compiled& compiled, const protocol::Task& task);
  /// Brings a Plan with steps within its budget, or throws.
  void fitSteps(Compiled& compiled, std::span<const Tensor> inputs);
  [[nodiscard]] Backend& backendFor(const Recipe& recipe) const;
  void report(const Progress& progress);

  protocol::Channel m_channel;
  std::unique_ptr<Backend> m_cpu;
  std::unique_ptr<Backend> m_vulkan;
  std::vector<Compiled> m_compiled;
  WeightCache m_weights;
  ReceivedModels m_received;
  JudgedFiles m_judged;
  std::string m_lastStage;
  Stopwatch m_sinceReport;
};

}  // namespace fusescope
