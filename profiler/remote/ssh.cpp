#include "profiler/remote/ssh.h"

#include <algorithm>
#include <span>

#include "model/error.h"
#include "optimizer/option_values.h"
#include "optimizer/remote_address.h"
#include "profiler/shell.h"

namespace fusescope::remote {

std::unique_ptr<Process> startScript(const std::string& address, const std::string& script) {
  const RemoteAddress machine = RemoteAddress::from(address);
  std::vector<std::string> words{"ssh", "-T", "-a", "-x"};
  // A link that has gone silent counts as lost after half a minute.
  for (const char* option : {"BatchMode=yes", "ClearAllForwardings=yes", "RemoteCommand=none", "ConnectTimeout=15",
                             "ServerAliveInterval=5", "ServerAliveCountMax=6"})
    words.insert(words.end(), {"-o", option});
  if (!machine.user.empty()) words.insert(words.end(), {"-l", machine.user});
  if (machine.port != 0) words.insert(words.end(), {"-p", std::to_string(machine.port)});
  // The user's shell there may be of any kind.
  words.insert(words.end(), {"--", machine.host, "sh -c " + forShell(script)});
  try {
    return std::make_unique<Process>(std::move(words), Process::Errors::Kept);
  } catch (const Error& error) {
    throw badInput("a remote device needs OpenSSH's client: {}", error.what());
  }
}

std::string lastErrorsOf(const Process& ssh) {
  constexpr std::size_t mostLines = 2;
  const std::string errors = ssh.errors();
  std::vector<std::string_view> lines;
  for (std::string_view line : spelling::partsOf(errors, '\n')) {
    if (line.ends_with('.')) line.remove_suffix(1);
    if (!line.empty() && !line.starts_with("Warning: Permanently added")) lines.push_back(line);
  }
  return joined(std::span(lines).last(std::min(lines.size(), mostLines)), "; ", std::identity());
}

}  // namespace fusescope::remote
