#pragma once

#include <QObject>
#include <optional>
#include <vector>

#include "ui/document/job_slot.h"

namespace fusescope::ui {

/// The long work that the user sees progress for, and can cancel.
class Activities : public QObject {
  Q_OBJECT

 public:
  /// `stage` is what the slot is said to be doing until it reports otherwise.
  void watch(JobSlot& slot, const std::string& stage);
  /// Of the busy slot that was watched last; absent if all are idle.
  [[nodiscard]] std::optional<Progress> current() const;
  void cancel();

 signals:
  void changed();
  void cancelled();

 private:
  struct Watched {
    JobSlot* slot;
    Progress progress;
  };

  std::vector<Watched> m_watched;
};

}  // namespace fusescope::ui
