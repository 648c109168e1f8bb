#include "ui/document/activities.h"

#include <ranges>

namespace fusescope::ui {

void Activities::watch(JobSlot& slot, const std::string& stage) {
  const auto report = [this, place = m_watched.size()](const Progress& progress) {
    m_watched[place].progress = progress;
    emit changed();
  };
  m_watched.push_back({&slot, {stage}});
  connect(&slot, &JobSlot::progressed, this, report);
  connect(&slot, &JobSlot::busyChanged, this, [report, stage] { report({stage}); });
}

std::optional<Progress> Activities::current() const {
  for (const Watched& watched : m_watched | std::views::reverse) {
    if (watched.slot->isBusy()) return watched.progress;
  }
  return {};
}

void Activities::cancel() {
  for (const Watched& watched : m_watched) watched.slot->cancel();
  emit cancelled();
}

}  // namespace fusescope::ui
