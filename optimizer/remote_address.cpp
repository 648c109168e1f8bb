#include "optimizer/remote_address.h"

#include <algorithm>
#include <cctype>

#include "model/error.h"
#include "optimizer/option_values.h"

namespace fusescope {
namespace {

bool isPlainName(std::string_view name, std::string_view signs) {
  return !name.empty() && !name.starts_with('-') && std::ranges::all_of(name, [&](unsigned char letter) {
    return std::isalnum(letter) != 0 || signs.contains(static_cast<char>(letter));
  });
}

}  // namespace

RemoteAddress RemoteAddress::from(std::string_view text) {
  constexpr int lastPort = 65535;
  const auto malformed = [&] { return badInput("'{}' is not of the form [user@]host[:port]", text); };
  RemoteAddress address;
  std::string_view rest = spelling::trimmed(text);
  if (const std::size_t at = rest.rfind('@'); at != std::string_view::npos) {
    address.user = rest.substr(0, at);
    rest.remove_prefix(at + 1);
    if (!isPlainName(address.user, "._-@")) throw malformed();
  }
  if (std::ranges::count(rest, ':') == 1 || rest.contains("]:")) {
    address.port = static_cast<int>(spelling::integerFrom(rest.substr(rest.rfind(':') + 1), 1, lastPort));
    rest = rest.substr(0, rest.rfind(':'));
  }
  address.host = rest.starts_with('[') && rest.ends_with(']') ? rest.substr(1, rest.size() - 2) : rest;
  if (!isPlainName(address.host, "._-:%")) throw malformed();
  return address;
}

std::string RemoteAddress::text() const {
  return (user.empty() ? "" : user + "@") + (host.contains(':') ? "[" + host + "]" : host) +
         (port == 0 ? "" : formatted(":{}", port));
}

}  // namespace fusescope
