#pragma once

#include <cstdint>
#include <format>
#include <optional>
#include <stdexcept>
#include <stop_token>
#include <string>
#include <utility>

#include "model/node_path.h"
#include "model/text.h"

namespace fusescope {

/// Why something could not be done, in words for the user: it names the file or node, and the cause.
/// Thrown anywhere; caught by the command line, the worker's loop and the window's jobs.
class Error : public std::runtime_error {
 public:
  enum class Kind : std::uint8_t {
    BadInput,     ///< the model, a file or the usage is at fault (exit status 2)
    CheckFailed,  ///< a verification or a budget was not met (exit status 1)
    Cancelled,
    Internal,  ///< our fault, or the machine's: a bug, or a worker that died
    LostLink,  ///< to a remote device
  };

  Error(Kind kind, const std::string& message, std::optional<NodePath> node = {})
      : std::runtime_error(message), m_kind(kind), m_node(std::move(node)) {}

  [[nodiscard]] Kind kind() const { return m_kind; }
  /// Whether it says nothing of what was being tried, so that long work ends with what it has found and blames no
  /// candidate.
  [[nodiscard]] bool isInterruption() const { return m_kind == Kind::Cancelled || m_kind == Kind::LostLink; }
  /// The original node at fault, so that the window can select it.
  [[nodiscard]] const std::optional<NodePath>& node() const { return m_node; }

 private:
  Kind m_kind;
  std::optional<NodePath> m_node;
};

template <class... Args>
[[nodiscard]] Error badInput(std::format_string<const Args&...> format, const Args&... args) {
  return {Error::Kind::BadInput, formatted(format, args...)};
}

template <class... Args>
[[nodiscard]] Error internalError(std::format_string<const Args&...> format, const Args&... args) {
  return {Error::Kind::Internal, formatted(format, args...)};
}

inline void throwIfCancelled(const std::stop_token& stop) {
  if (stop.stop_requested()) throw Error(Error::Kind::Cancelled, "cancelled");
}

}  // namespace fusescope
