#pragma once

#include <stop_token>
#include <thread>

namespace fusescope::cli {

/// While one exists, the first Ctrl-C asks for a stop, and only the second ends the program.
class Interruption {
 public:
  Interruption();
  ~Interruption();
  Interruption(const Interruption&) = delete;
  Interruption& operator=(const Interruption&) = delete;

  [[nodiscard]] std::stop_token token() const { return m_source.get_token(); }

 private:
  std::stop_source m_source;
  void (*m_previous)(int);
  std::jthread m_watcher;
};

}  // namespace fusescope::cli
