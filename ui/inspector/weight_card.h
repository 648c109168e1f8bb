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

/// An element of a numeric tensor: an integer in full, and a float to six digits.
QString elementText(const Tensor& tensor, std::int64_t index);

}  // namespace fusescope::ui
