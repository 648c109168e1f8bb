#pragma once

#include <QTimer>

#include "ui/document/job_slot.h"
#include "ui/widgets/sheet_view.h"

namespace fusescope::ui {

struct Workbench;

/// All that is known of the selection.
class Inspector : public SheetView {
 public:
  explicit Inspector(Workbench& workbench);

 private:
  void loadDocumentation();
  void rewrite();

  Workbench* m_workbench;
  QTimer m_pending;  ///< many changes at once write one sheet
  bool m_isNewSubject = true;
  bool m_hasDocumentation = false;
  JobSlot m_loading;
};

}  // namespace fusescope::ui
