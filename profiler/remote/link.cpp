#include "profiler/remote/link.h"

#include "model/system/host.h"

namespace fusescope::remote {
namespace {

constexpr std::string_view lostLinkPhrase = "lost the link to ";

bool isLikeOurs(const std::string& system) {
  const HostFacts ours = hostFacts();
  return system == ours.system + ' ' + ours.architecture;
}

std::string remedyAt(const std::string& address, const std::string& system) {
  if (isLikeOurs(system)) return formatted("`fusescope devices --remote {} --copy-worker` puts ours there", address);
  return formatted("ours would not run on {}, so build one there from the same source, with `./dev worker`", system);
}

}  // namespace

Error lostLink(const std::string& address, const std::string& cause) {
  return {Error::Kind::Cancelled,
          formatted("{}{}{}", lostLinkPhrase, address, cause.empty() ? "" : " (" + cause + ")")};
}

// By its words, which outlast an error's being thrown again with more in front.
bool isLostLink(const Error& error) {
  return error.kind() == Error::Kind::Cancelled && std::string_view(error.what()).contains(lostLinkPhrase);
}

WorkerWanted::WorkerWanted(const std::string& address, const std::string& system, const std::string& fault)
    : Error(Kind::BadInput, formatted("{}; {}", fault, remedyAt(address, system))),
      m_fault(fault),
      m_canBeCopied(isLikeOurs(system)) {}

}  // namespace fusescope::remote
