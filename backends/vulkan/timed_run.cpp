// The instrumented run of a VulkanExecutable. The device's clock is not the host's, so its spans are laid from the
// moment of the submission on.
#include <algorithm>
#include <numeric>
#include <ranges>

#include "backends/vulkan/vulkan_executable.h"

namespace fusescope::vulkan {

using Kind = TimeSpan::Kind;

void VulkanExecutable::recordTimed(Submission& submission) const {
  if (!submission.timed.empty() || submission.sections.empty()) return;
  Device& device = *m_memory->device;
  std::vector<std::unique_ptr<Recording>> recordings;
  std::vector<Command> commands{Timestamp()};
  for (const Section& section : submission.sections) {
    if (device.capabilities().timestampBits == 0) recordings.push_back(device.record(section.commands));
    commands.append_range(section.commands);
    commands.emplace_back(Timestamp());
  }
  if (recordings.empty()) recordings.push_back(device.record(commands));
  submission.timed = std::move(recordings);
}

std::vector<double> VulkanExecutable::submitTimed(Submission& submission) const {
  std::vector<double> times;
  for (const std::unique_ptr<Recording>& recording : submission.timed) {
    const double start = elapsed();
    recording->run();
    times.push_back(elapsed() - start);
  }
  return submission.timed.size() == 1 ? submission.timed[0]->intervals() : times;
}

void VulkanExecutable::traceDevice(Submission& submission, std::span<double> clusterMilliseconds) {
  const double begun = elapsed();
  stageUploads(submission.leg);
  const double submitted = elapsed();
  const std::vector<double> times = submitTimed(submission);
  const double woken = elapsed();
  takeDownloads(submission.leg);
  const double ended = elapsed();

  m_trace.spans.push_back({Kind::Host, "Host", none, submitted, woken - submitted});
  double start = submitted;
  for (const auto& [section, time] : std::views::zip(submission.sections, times)) {
    if (section.kind == Kind::Cluster) {
      clusterMilliseconds[section.cluster] += time;
      m_trace.spans.push_back({section.kind, "Vulkan queue", section.cluster, start, time});
    } else if (Transfer transfer = section.transfer; transfer.bytes > 0) {
      transfer.milliseconds = time;
      // A leg's own transfers are also the host's copies into and out of the staging memory.
      if (&section == &submission.sections.front() || &section == &submission.sections.back()) {
        const double staging = transfer.isUpload ? submitted - begun : ended - woken;
        transfer.milliseconds += staging;
        m_trace.spans.push_back({section.kind, "Host", section.cluster, transfer.isUpload ? begun : woken, staging});
      }
      m_trace.spans.push_back({section.kind, "Transfers", section.cluster, start, time});
      m_trace.transfers.push_back(std::move(transfer));
    }
    start += time;
  }
}

void VulkanExecutable::traceCpu(const Leg& leg, std::span<double> clusterMilliseconds) {
  m_cpu->runKernels(m_cpuKernelsBefore[leg.end], m_cpuKernelsBefore[leg.cpuEnd], clusterMilliseconds);
  m_trace.spans.append_range(m_cpu->spansOf(m_cpuKernelsBefore[leg.end], m_cpuKernelsBefore[leg.cpuEnd], m_start));
}

void VulkanExecutable::runTimed(std::span<double> clusterMilliseconds) {
  for (Submission& submission : m_submissions) recordTimed(submission);
  std::ranges::fill(clusterMilliseconds, 0.0);
  m_trace = {};
  m_start = Clock::now();
  for (Submission& submission : m_submissions) {
    if (!submission.sections.empty()) traceDevice(submission, clusterMilliseconds);
    if (submission.leg.cpuEnd > submission.leg.end) traceCpu(submission.leg, clusterMilliseconds);
  }
  double rest = elapsed() - std::reduce(clusterMilliseconds.begin(), clusterMilliseconds.end());
  for (const Transfer& transfer : m_trace.transfers) rest -= transfer.milliseconds;
  m_trace.hostMilliseconds = std::max(rest, 0.0);
}

}  // namespace fusescope::vulkan
