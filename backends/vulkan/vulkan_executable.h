#pragma once

#include <chrono>
#include <memory>
#include <vector>

#include "backends/cpu/cpu_executable.h"
#include "backends/vulkan/sections.h"

namespace fusescope::vulkan {

/// Runs a Plan's kernels on the device, but for those that are pinned to the CPU or that it cannot run. The two sides
/// have an arena each, with the same layout.
class VulkanExecutable : public Executable {
 public:
  VulkanExecutable(PlanPtr plan, const CompileOptions& options, std::shared_ptr<ModelMemory> memory, Backend& cpu);

  void bind(std::span<const Tensor> inputs) override;
  PlanPtr settle() override;
  void run() override;
  void runTimed(std::span<double> clusterMilliseconds) override;
  [[nodiscard]] std::vector<Tensor> outputs() const override;
  [[nodiscard]] std::string backendOf(std::size_t cluster) const override {
    return m_clustersOnDevice.at(cluster) ? "vulkan" : "cpu";
  }
  [[nodiscard]] std::string fallbackOf(std::size_t cluster) const override { return m_kernels.fallbacks.at(cluster); }
  [[nodiscard]] std::vector<Listing> listingsOf(std::size_t cluster) const override;
  [[nodiscard]] RunTrace trace() const override { return m_trace; }
  [[nodiscard]] DeviceUse deviceUse() const override { return m_memory->deviceUse(); }

 private:
  using Clock = std::chrono::steady_clock;

  struct Submission {
    Leg leg;
    std::vector<Section> sections;  ///< none if the leg is all on the CPU
    // Each is recorded when it is first needed.
    std::unique_ptr<Recording> plain;
    std::vector<std::unique_ptr<Recording>> timed;  ///< one with timestamps, or else one for each section
  };

  void stageUploads(const Leg& leg) const;
  /// Throws if a kernel met an index out of range.
  void takeDownloads(const Leg& leg) const;
  /// The milliseconds of each section.
  std::vector<double> submitTimed(Submission& submission) const;
  void recordTimed(Submission& submission) const;
  void traceDevice(Submission& submission, std::span<double> clusterMilliseconds);
  void traceCpu(const Leg& leg, std::span<double> clusterMilliseconds);
  [[nodiscard]] double elapsed() const {
    return std::chrono::duration<double, std::milli>(Clock::now() - m_start).count();
  }

  PlanPtr m_plan;
  const Schedule& m_schedule;
  std::shared_ptr<ModelMemory> m_memory;
  DeviceKernels m_kernels;
  std::vector<bool> m_clustersOnDevice;
  std::unique_ptr<cpu::CpuExecutable> m_cpu;  ///< null if it has nothing to do
  std::vector<std::size_t> m_cpuKernelsBefore;
  Staging m_staging;
  std::vector<Submission> m_submissions;
  std::optional<std::vector<Tensor>> m_inputs;
  RunTrace m_trace;
  Clock::time_point m_start;
};

}  // namespace fusescope::vulkan
