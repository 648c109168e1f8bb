#pragma once

#include "model/graph.h"
#include "ui/document/job_slot.h"
#include "ui/widgets/table.h"

namespace fusescope::ui {

class Document;

/// What is wrong with the model, each one click from its node.
class ProblemsPanel : public Table {
 public:
  explicit ProblemsPanel(Document& document);

 private:
  void setProblems(std::vector<Problem> problems);

  std::shared_ptr<const std::vector<Problem>> m_problems;
  JobSlot m_checking;
};

}  // namespace fusescope::ui
