// What a run on a GPU has beside its clusters, and how it compares with one on the CPU.
#include "model/units.h"
#include "profiler/device_comparison.h"
#include "renderers/report/sections.h"

namespace fusescope::report {
namespace {

Table timesOf(const Run& run) {
  const Overhead overhead = Overhead::of(run.trace);
  const double total = run.clusterMilliseconds() + overhead.sum();
  Table table{{"Part of a run", ">Time", ">Share"}};
  const auto add = [&](const char* name, const char* detail, double time) {
    table.rows.push_back(
        {{{name, detail}, figureCell(time, formatMilliseconds), shareCell(total > 0 ? time / total : 0)}});
  };
  add("Clusters", "", run.clusterMilliseconds());
  add("Upload", "from host memory to the device", overhead.upload);
  add("Download", "and back", overhead.download);
  add("Host", "submitting, and waking up", overhead.host);
  return table;
}

Table memoryOf(const Run& run) {
  const DeviceUse& use = run.deviceUse;
  return {{"Memory", ">Planned", ">Allocated"},
          {{{{"Activations", "on the device, with the inputs"},
             figureCell(run.activationBytes, formatBytes),
             figureCell(use.activationBytes, formatBytes)}},
           {{{"Weights", "on the device"},
             figureCell(run.weightBytes, formatBytes),
             figureCell(use.weightBytes, formatBytes)}},
           {{{"Staging", "on the host"}, figureCell({}, formatBytes), figureCell(use.stagingBytes, formatBytes)}}}};
}

Table transfersOf(const Run& run) {
  Table table{{"Transfer", "When", ">Size", ">Time"}};
  for (const Transfer& transfer : run.trace.transfers) {
    if (transfer.cluster < 0 || transfer.cluster >= std::ssize(run.clusters)) continue;
    table.rows.push_back({{{transfer.isUpload ? "Upload" : "Download", transfer.tensors},
                           {.text = (transfer.isUpload ? "before " : "after ") + run.clusters[transfer.cluster].name,
                            .tone = Tone::Muted},
                           figureCell(transfer.bytes, formatBytes),
                           figureCell(transfer.milliseconds, formatMilliseconds)},
                          {transfer.cluster}});
  }
  return table;
}

}  // namespace

Section deviceOf(const Report& report) {
  const Run& run = *report.run;
  if (run.deviceUse.device.name.empty()) return {};
  Section section{"device",
                  "Device",
                  {Paragraph{"On " + run.deviceUse.device.label() + ".", Tone::Muted}, timesOf(run), memoryOf(run)}};
  if (Table transfers = transfersOf(run); !transfers.rows.empty()) section.blocks.emplace_back(std::move(transfers));
  Table fallbacks{{"Ran on the CPU instead", "Why"}};
  for (int place = 0; const MeasuredCluster& cluster : run.clusters) {
    if (!cluster.fallback.empty())
      fallbacks.rows.push_back({{{cluster.summary, cluster.name}, {cluster.fallback}}, {place}});
    ++place;
  }
  if (!fallbacks.rows.empty()) section.blocks.emplace_back(std::move(fallbacks));
  return section;
}

Section deviceComparisonOf(const Report& report) {
  if (!report.devices) return {};
  const RunComparison& comparison = *report.devices;
  const auto ratioOf = [](const TimeChange& time) {
    return Cell{.text = formatRatio(time),
                .detail = time.isNoise ? "within noise" : "",
                .number = time.before > 0 ? time.after / time.before : 0};
  };
  Table table{{"Clusters that share nodes", ">CPU", ">Vulkan", ">Vulkan ÷ CPU"}};
  for (const RunComparison::Group& group : comparison.groups) {
    table.rows.push_back({{{group.work, group.name},
                           figureCell(group.time.before, formatMilliseconds),
                           figureCell(group.time.after, formatMilliseconds),
                           ratioOf(group.time)}});
  }
  return {"devices",
          "The CPU against Vulkan",
          {Paragraph{formatted("The whole model ran on the CPU and on {}, in alternation.",
                               comparison.after->deviceUse.device.label()),
                     Tone::Muted},
           Tiles{{{"On the CPU", timingCell(comparison.before->latency)},
                  {"On Vulkan", timingCell(comparison.after->latency)},
                  {"Vulkan ÷ CPU", ratioOf(comparison.latency)}}},
           std::move(table)}};
}

}  // namespace fusescope::report
