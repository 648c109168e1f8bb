#pragma once

#include <functional>
#include <stop_token>
#include <thread>

namespace fusescope {

/// Asks for a stop when the time is up, or as soon as either of two others does.
class Alarm {
 public:
  Alarm(double seconds, const std::stop_token& first, const std::stop_token& second);

  [[nodiscard]] std::stop_token token() const { return m_source.get_token(); }

 private:
  using Relay = std::stop_callback<std::function<void()>>;

  std::stop_source m_source;
  Relay m_first;
  Relay m_second;
  std::jthread m_sleeper;
};

}  // namespace fusescope
