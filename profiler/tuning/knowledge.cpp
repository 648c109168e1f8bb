#include "profiler/tuning/knowledge.h"

#include <nlohmann/json.hpp>

#include <cstdlib>
#include <mutex>

#include "model/system/files.h"
#include "model/system/folder_lock.h"
#include "model/units.h"
#include "optimizer/cache_limit.h"
#include "optimizer/gpu/placement.h"
#include "profiler/devices.h"
#include "profiler/remote/hosts.h"
#include "profiler/runs/json_field.h"

namespace fusescope {
namespace {

constexpr int knowledgeVersion = 1;
constexpr std::string_view knowledgeFormat = "fusescope-knowledge";
constexpr std::string_view progressFormat = "fusescope-tuning";

using ChoicesByDevice = std::map<std::string, KnobChoices>;

/// Does nothing if there is no such file.
void readTuningFile(const std::filesystem::path& file, std::string_view format,
                    const std::function<void(const JsonField& root)>& read) {
  if (std::error_code unreadable; !std::filesystem::exists(file, unreadable)) return;
  readJsonFile(file, [&](const JsonField& root) {
    root.requireFormat("a file of tuning results", format, knowledgeVersion);
    read(root);
  });
}

void writeTuningFile(const std::filesystem::path& file, std::string_view format, const Json& contents) {
  Json json{{"format", format}, {"version", knowledgeVersion}};
  json.update(contents);
  writeFile(file, textOf(json, 2) + "\n");
}

KnobChoices knobChoicesFrom(const JsonField& field) {
  KnobChoices choices;
  for (const std::string& key : field.keys()) choices[key] = field[key].required().text();
  return choices;
}

ChoicesByDevice readKnowledge(const std::filesystem::path& file) {
  ChoicesByDevice devices;
  readTuningFile(file, knowledgeFormat, [&](const JsonField& root) {
    for (const std::string& device : root["devices"].keys()) devices[device] = knobChoicesFrom(root["devices"][device]);
  });
  return devices;
}

/// If there is none, running the model says so.
std::string vulkanDeviceName(const Running& running) {
  static std::mutex mutex;
  static std::map<std::string, DeviceList> byMachine;
  const std::scoped_lock lock(mutex);
  if (!byMachine.contains(running.remote))
    byMachine.emplace(running.remote, Worker().devices({.backend = "vulkan", .remote = running.remote}));
  const DeviceList& list = byMachine.at(running.remote);
  const auto found =
      std::ranges::find_if(list.devices, [&](const DeviceInfo& each) { return isMeantBy(each, running.device); });
  return found == list.devices.end() ? "Vulkan" : found->name;
}

}  // namespace

KnowledgeBase::KnowledgeBase() {
  const char* folder = std::getenv("FUSESCOPE_KNOWLEDGE");
  m_folder = folder && *folder != '\0' ? std::filesystem::path(folder) : cacheFolder() / "tuning";
}

std::string KnowledgeBase::deviceOf(const Running& running, int threads) {
  return formatted("{}{}, {}", gpu::usesVulkan(running) ? vulkanDeviceName(running) + " with " : "",
                   hostOf(running).machine.processor, counted(threads, "thread"));
}

KnobChoices KnowledgeBase::choicesFor(const std::string& device) const { return readKnowledge(file())[device]; }

void KnowledgeBase::learn(const std::string& device, const KnobChoices& confirmed, const KnobChoices& refuted) const {
  if (confirmed.empty() && refuted.empty()) return;
  makeFolder(m_folder);
  const FolderLock lock(file());
  ChoicesByDevice devices = readKnowledge(file());
  KnobChoices& choices = devices[device];
  // Another tuner may have put a better value in the place of a refuted one since.
  std::erase_if(choices, [&](const auto& choice) { return std::ranges::contains(refuted, choice); });
  choices = withChanges(choices, confirmed);
  writeTuningFile(file(), knowledgeFormat, {{"devices", devices}});
}

std::filesystem::path KnowledgeBase::fileOf(const std::string& search) const {
  return m_folder / "searches" / (search + ".json");
}

std::optional<KnobProgress> KnowledgeBase::progressOf(const std::string& search) const {
  std::optional<KnobProgress> progress;
  readTuningFile(fileOf(search), progressFormat, [&](const JsonField& root) {
    progress = KnobProgress{.choices = knobChoicesFrom(root["choices"])};
    for (const std::string& key : root["knobs"].keys()) {
      const JsonField knob = root["knobs"][key];
      KnobRecord& record = progress->records[key];
      for (const std::string& value : knob["ratios"].keys()) record.ratios[value] = knob["ratios"][value].amount();
      for (const JsonField& value : knob["faulty"].items()) record.faulty.insert(value.text());
      record.misses = knob["misses"].smallCount();
    }
  });
  return progress;
}

void KnowledgeBase::saveProgress(const std::string& search, const KnobProgress& progress) const {
  Json knobs = Json::object();
  for (const auto& [key, record] : progress.records)
    knobs[key] = {{"ratios", record.ratios}, {"faulty", record.faulty}, {"misses", record.misses}};
  makeFolder(fileOf(search).parent_path());
  writeTuningFile(fileOf(search), progressFormat, {{"choices", progress.choices}, {"knobs", knobs}});
  noteCacheWrite(fileOf(search).parent_path(), std::ssize(knobs.dump()));
}

}  // namespace fusescope
