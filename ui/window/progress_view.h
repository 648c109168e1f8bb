#pragma once

#include <QWidget>

namespace fusescope::ui {

class Activities;

/// What is being done, how far it is, and Cancel. Hidden while nothing is.
class ProgressView : public QWidget {
 public:
  explicit ProgressView(Activities& activities);
};

}  // namespace fusescope::ui
