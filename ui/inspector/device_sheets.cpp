#include "ui/inspector/device_sheets.h"

#include "model/units.h"
#include "profiler/device_comparison.h"
#include "ui/document/pins.h"
#include "ui/inspector/wording.h"
#include "ui/widgets/controls.h"
#include "ui/widgets/strings.h"

namespace fusescope::ui {
namespace {

void writePinChoice(const Subject& subject) {
  static constexpr auto devices = std::to_array<std::string_view>({"", "cpu", "vulkan"});
  Document& document = subject.workbench.document;
  QTabBar* tabs = makeTabs("Pin", {"Not pinned", "CPU", "Vulkan"}, "segments");
  tabs->setToolTip("Runs the selection on this device, whichever runs the rest");
  if (const std::optional<std::string> pin = pinOf(subject.workbench.planner, subject.selection.nodes)) {
    tabs->setCurrentIndex(static_cast<int>(std::ranges::find(devices, *pin) - devices.begin()));
  } else {
    tabs->setCurrentIndex(tabs->addTab("Mixed"));
  }
  QObject::connect(tabs, &QTabBar::currentChanged, &document, [&document](int tab) {
    if (tab < std::ssize(devices)) pinSelection(document, std::string(devices.at(tab)));
  });
  subject.sheet.add(tabs);
}

void writeTransfers(Sheet& sheet, const Profile& profile, std::span<const int> clusters) {
  std::vector<Transfer> transfers = profile.trace.transfers;
  // A transfer belongs to a cluster on the device, and borders on the one that the CPU runs before or after it.
  std::erase_if(transfers, [&](const Transfer& each) {
    return !std::ranges::contains(clusters, each.cluster) &&
           !std::ranges::contains(clusters, each.cluster + (each.isUpload ? -1 : 1));
  });
  sheet.list(transfers.size(), [&](std::size_t place) {
    const Transfer& transfer = transfers[place];
    sheet.fact(transfer.isUpload ? "Upload" : "Download",
               shown(formatted("{} in {}", formatBytes(static_cast<double>(transfer.bytes)),
                               formatMilliseconds(transfer.milliseconds))),
               shown(transfer.tensors));
  });
}

void writeComparison(const Subject& subject, std::span<const int> clusters) {
  const DeviceComparer& comparer = subject.workbench.deviceComparer;
  if (!comparer.comparison()) return;
  const RunComparison& comparison = *comparer.comparison();
  const std::vector<const RunComparison::Group*> all = groupsOf(*subject.workbench.planner.plan(), comparison);
  std::set<const RunComparison::Group*> groups;
  for (const int cluster : clusters) groups.insert(all[cluster]);
  if (groups.contains(nullptr)) return;
  TimeChange time;
  for (const RunComparison::Group* group : groups) {
    time.before += group->time.before;
    time.after += group->time.after;
  }
  const Tone tone = comparer.isStale() ? Tone::Faint : Tone::Normal;
  const auto members = std::ranges::count_if(all, [&](const auto* group) { return groups.contains(group); });
  subject.sheet.section("The CPU against Vulkan", 10);
  subject.sheet.fact("CPU", shown(formatMilliseconds(time.before)), {}, tone);
  subject.sheet.fact("Vulkan",
                     shown(formatted("{}, {}{}", formatMilliseconds(time.after), formatRatio(time),
                                     comparison.after->deviceUse.device.isSoftware ? ", in software" : "")),
                     {}, tone);
  if (members > std::ssize(clusters))
    subject.sheet.note(
        shown(formatted("Those are for {}, which the two devices fuse differently.", counted(members, "cluster"))));
}

}  // namespace

void writeDeviceUse(const Subject& subject) {
  const Measurer& measurer = subject.workbench.measurer;
  if (!measurer.latest() || measurer.latest()->profile.deviceUse.device.name.empty()) return;
  const Profile& profile = measurer.latest()->profile;
  const DeviceUse& use = profile.deviceUse;
  const Overhead overhead = Overhead::of(profile.trace);
  const Tone tone = measurer.isStale() ? Tone::Faint : Tone::Normal;
  Sheet& sheet = subject.sheet;
  sheet.section("Device", 11);
  const bool isSplit = std::ranges::contains(profile.clusters, "cpu", &ClusterProfile::backend);
  sheet.fact("Ran on", shown((isSplit ? "the CPU and " : "") + use.device.name));
  if (use.device.isSoftware) sheet.note(wording::softwareDevice, Tone::Warning);
  sheet.fact("Clusters", shown(formatMilliseconds(profile.clusterMilliseconds())), wording::clusterTime, tone);
  sheet.fact("Upload", shown(formatMilliseconds(overhead.upload)), wording::upload, tone);
  sheet.fact("Download", shown(formatMilliseconds(overhead.download)), wording::download, tone);
  sheet.fact("Host", shown(formatMilliseconds(overhead.host)), wording::host, tone);

  // The Plan's figures count the CPU's share too.
  const auto planned = [&](std::int64_t bytes) { return isSplit ? QString() : ", planned " + shownBytes(bytes); };
  sheet.section("Device memory", 11);
  sheet.fact("Activations", shownBytes(use.activationBytes) + planned(profile.plan->activationBytes),
             "The device holds the inputs too", tone);
  sheet.fact("Weights", shownBytes(use.weightBytes) + planned(profile.plan->weightBytes), {}, tone);
  sheet.fact("Staging", shownBytes(use.stagingBytes), "Host memory that transfers go through", tone);
}

void writeDevices(const Subject& subject, std::span<const int> clusters) {
  const Workbench& workbench = subject.workbench;
  if (workbench.document.recipe().running.backend == "onnxruntime") return;
  Sheet& sheet = subject.sheet;
  sheet.section("Device", 10);
  if (canPinSelection(workbench.document)) writePinChoice(subject);
  if (const MeasurementPtr& latest = workbench.measurer.latest(); latest && !workbench.measurer.isStale()) {
    std::set<std::string> backends;
    std::set<std::string> fallbacks;
    for (const int cluster : clusters) {
      const std::optional<ClusterProfile>& measured = workbench.measurer.clusters()[cluster];
      if (measured) backends.insert(backendLabel(measured->backend, latest->profile.deviceUse.device));
      if (measured && !measured->fallback.empty()) fallbacks.insert(measured->fallback);
    }
    if (!backends.empty()) sheet.fact("Ran on", shown(joined(backends, " and ", std::identity())));
    for (const std::string& reason : fallbacks) sheet.note("On the CPU instead: " + shown(reason), Tone::Warning);
    writeTransfers(sheet, latest->profile, clusters);
  }
  writeComparison(subject, clusters);
}

}  // namespace fusescope::ui
