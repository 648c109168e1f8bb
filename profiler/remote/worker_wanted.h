#pragma once

#include <string>

#include "model/error.h"

namespace fusescope::remote {

/// The machine was reached, but has no worker that we can use.
class WorkerWanted : public Error {
 public:
  /// `system` is as `uname -sm` gives it there.
  WorkerWanted(const std::string& address, const std::string& system, const std::string& fault);

  /// "board has no worker", without the remedy.
  [[nodiscard]] const std::string& fault() const { return m_fault; }
  /// Whether ours would run there.
  [[nodiscard]] bool canBeCopied() const { return m_canBeCopied; }

 private:
  std::string m_fault;
  bool m_canBeCopied;
};

}  // namespace fusescope::remote
