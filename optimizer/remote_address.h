#pragma once

#include <string>
#include <string_view>

namespace fusescope {

/// A machine as ssh knows it. No part of it can be taken for an option or a command.
struct RemoteAddress {
  std::string user;  ///< empty, and port 0, for what ssh's own configuration says
  std::string host;
  int port = 0;

  /// From "[user@]host[:port]", where an IPv6 address stands in brackets if a port follows. Throws if it is malformed.
  static RemoteAddress from(std::string_view text);
  [[nodiscard]] std::string text() const;
};

}  // namespace fusescope
