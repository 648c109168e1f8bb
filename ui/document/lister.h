#pragma once

#include <QObject>
#include <map>

#include "ui/document/planner.h"

namespace fusescope::ui {

/// Gets the code of the Planner's clusters from the worker, as it is asked for.
class Lister : public QObject {
  Q_OBJECT

 public:
  struct Code {
    std::vector<Listing> listings;
    std::string failure;
  };

  Lister(Document& document, Planner& planner);

  /// Null until it has come; ask again after changed(). The Planner's Plan must be current, and not provisional.
  const Code* codeOf(int cluster);

 signals:
  void changed();

 private:
  Document* m_document;
  Planner* m_planner;
  PlanPtr m_plan;
  std::map<int, Code> m_known;  ///< of that Plan
  JobSlot m_listing;
};

}  // namespace fusescope::ui
