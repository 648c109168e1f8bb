#include "profiler/tuning/alarm.h"

#include <algorithm>
#include <chrono>
#include <condition_variable>
#include <mutex>

namespace fusescope {

Alarm::Alarm(double seconds, const std::stop_token& first, const std::stop_token& second)
    : m_first(first, [this] { m_source.request_stop(); }),
      m_second(second, [this] { m_source.request_stop(); }),
      m_sleeper([this, seconds](const std::stop_token& ended) {
        constexpr double longest = 1e9;  // or the clock would overflow
        std::mutex mutex;
        std::unique_lock lock(mutex);
        std::condition_variable_any().wait_for(
            lock, ended, std::chrono::duration<double>(std::clamp(seconds, 0.0, longest)), [] { return false; });
        if (!ended.stop_requested()) m_source.request_stop();
      }) {}

}  // namespace fusescope
