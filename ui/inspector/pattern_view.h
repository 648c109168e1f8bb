#pragma once

#include <QWidget>
#include <memory>

#include "renderers/pattern/pattern_picture.h"
#include "ui/document/job_slot.h"

namespace fusescope::ui {

/// Shows a PatternPicture as wide as there is room for.
class PatternView : public QWidget {
 public:
  explicit PatternView(const FusionSwitch& pattern);

  [[nodiscard]] bool hasHeightForWidth() const override { return true; }
  [[nodiscard]] int heightForWidth(int width) const override;

 protected:
  void paintEvent(QPaintEvent* event) override;

 private:
  std::shared_ptr<const PatternPicture> m_picture;  ///< null while it is being made
  JobSlot m_making;
};

}  // namespace fusescope::ui
