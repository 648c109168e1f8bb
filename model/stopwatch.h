#pragma once

#include <chrono>

namespace fusescope {

/// The wall time since it was made.
class Stopwatch {
 public:
  [[nodiscard]] double milliseconds() const {
    return std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - m_start).count();
  }
  [[nodiscard]] double seconds() const { return milliseconds() / 1000; }

 private:
  std::chrono::steady_clock::time_point m_start = std::chrono::steady_clock::now();
};

}  // namespace fusescope
