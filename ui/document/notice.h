#pragma once

#include <QString>
#include <cstdint>
#include <functional>

namespace fusescope::ui {

/// Something to tell the user without stopping them. One with no text takes the last one away.
struct Notice {
  enum class Kind : std::uint8_t { Info, Done, Warning, Error };

  Kind kind = Kind::Info;
  QString text;  ///< plain
  QString actionText;
  std::function<void()> action;
};

}  // namespace fusescope::ui
