#pragma once

#include <QObject>

#include "ui/document/document.h"

namespace fusescope::ui {

/// Finds the ranges that the Recipe's int8 nodes lack, after each change, and puts them into the Recipe.
class Calibrator : public QObject {
  Q_OBJECT

 public:
  explicit Calibrator(Document& document);

  /// Forgets all ranges, as one step of undo, and so finds them again with these settings.
  void calibrateAgain(Calibration settings, const QString& description);
  [[nodiscard]] bool isBusy() const { return m_calibrating.isBusy(); }
  /// Whether ranges may be missing, as the work failed or was cancelled.
  [[nodiscard]] bool isUnfinished() const { return !isBusy() && !m_isDone; }

 signals:
  void changed();

 private:
  void calibrate();

  Document* m_document;
  bool m_isDone = true;
  bool m_isDelivering = false;
  JobSlot m_calibrating;
};

}  // namespace fusescope::ui
