#include "profiler/remote/worker_wanted.h"

#include "model/system/host.h"

namespace fusescope::remote {
namespace {

bool isLikeOurs(const std::string& system) {
  const HostFacts ours = hostFacts();
  return system == ours.system + ' ' + ours.architecture;
}

std::string remedyAt(const std::string& address, const std::string& system) {
  if (isLikeOurs(system)) return formatted("`fusescope devices --remote {} --copy-worker` puts ours there", address);
  return formatted("ours would not run on {}, so build one there from the same source, with `./dev worker`", system);
}

}  // namespace

WorkerWanted::WorkerWanted(const std::string& address, const std::string& system, const std::string& fault)
    : Error(Kind::BadInput, formatted("{}; {}", fault, remedyAt(address, system))),
      m_fault(fault),
      m_canBeCopied(isLikeOurs(system)) {}

}  // namespace fusescope::remote
