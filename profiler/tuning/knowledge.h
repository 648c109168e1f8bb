#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "profiler/tuning/knob_search.h"

namespace fusescope {

/// What tuning has found, by device and by knob, and how far each unfinished search has come. Any number of programs
/// may use one folder at once, and one that is killed leaves every file whole.
class KnowledgeBase {
 public:
  /// $FUSESCOPE_KNOWLEDGE, or else `tuning` in cacheFolder(). It is made when there is something to write.
  KnowledgeBase();
  explicit KnowledgeBase(std::filesystem::path folder) : m_folder(std::move(folder)) {}

  /// "AMD EPYC 7763, 2 threads", with the GPU's name in front if the Recipe uses one.
  static std::string deviceOf(const Running& running, int threads);

  [[nodiscard]] std::filesystem::path file() const { return m_folder / "knowledge.json"; }

  // Each throws, naming the file, if that is damaged or of another version.
  [[nodiscard]] KnobChoices choicesFor(const std::string& device) const;
  /// Merges these into what the file holds by now.
  void learn(const std::string& device, const KnobChoices& confirmed, const KnobChoices& refuted = {}) const;

  /// `search` is a hash of all that it depends on.
  [[nodiscard]] std::optional<KnobProgress> progressOf(const std::string& search) const;
  void saveProgress(const std::string& search, const KnobProgress& progress) const;

 private:
  [[nodiscard]] std::filesystem::path fileOf(const std::string& search) const;

  std::filesystem::path m_folder;
};

}  // namespace fusescope
