// A run's clusters, as CSV.

#include "renderers/printable.h"
#include "renderers/report/content.h"

namespace fusescope {
namespace {

/// A spreadsheet would compute a cell that starts like a formula, so that gets an apostrophe.
std::string inCsv(std::string_view text) {
  const std::string line = printableProse(text);
  const std::size_t start = line.find_first_not_of(' ');
  std::string result = start != std::string::npos && std::string_view("=+-@").contains(line[start]) ? "\"'" : "\"";
  for (const char c : line) result.append(c == '"' ? 2 : 1, c);
  return result + '"';
}

}  // namespace

std::string toCsv(const Report& report) {
  std::string text =
      "order,name,summary,time_ms,share,repeats,macs,weight_bytes,own_bytes,live_bytes,backend,implementation,nodes,"
      "boundary,device\r\n";
  const double total = report.run->clusterMilliseconds();
  const DeviceInfo& device = report.run->deviceUse.device;
  for (int order = 1; const MeasuredCluster& cluster : report.run->clusters) {
    const std::string nodes =
        joined(cluster.nodes, "; ", [&](const NodePath& node) { return nameIn(*report.outline, node); });
    text += formatted("{},{},{},{:.6f},{:.6f},{},{},{},{},{},{},{},{},{},{}\r\n", order++, inCsv(cluster.name),
                      inCsv(cluster.summary), cluster.milliseconds, total > 0 ? cluster.milliseconds / total : 0,
                      cluster.repeats, cluster.macs, cluster.weightBytes, cluster.ownBytes,
                      cluster.liveBytes ? std::to_string(*cluster.liveBytes) : "", inCsv(cluster.backend),
                      inCsv(cluster.implementation), inCsv(nodes), inCsv(cluster.boundary),
                      inCsv(cluster.backend == device.backend ? device.label() : ""));
  }
  return text;
}

}  // namespace fusescope
