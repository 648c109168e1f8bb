#pragma once

#include <QFrame>

#include "model/tensor.h"
#include "ui/document/job_slot.h"

namespace fusescope::ui {

class Exporter;

/// One weight: its histogram, range, zeros and NaNs, which are worked out on another thread, and ways to its values.
class WeightCard : public QFrame {
 public:
  WeightCard(const QString& name, const Tensor& tensor, Exporter& exporter);

 private:
  JobSlot m_reading;
};

}  // namespace fusescope::ui
