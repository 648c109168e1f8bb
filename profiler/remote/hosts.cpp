#include "profiler/remote/hosts.h"

#include <map>
#include <mutex>

#include "profiler/worker_connection.h"

namespace fusescope {
namespace {

struct KnownHosts {
  std::mutex mutex;
  std::map<std::string, Host> byAddress;
};

KnownHosts& knownHosts() {
  static KnownHosts known;
  return known;
}

}  // namespace

Host Host::here() { return {Machine::host(), Target::host()}; }

Host hostOf(const Running& running, const std::stop_token& stop) {
  if (running.remote.empty()) return Host::here();
  {
    const std::scoped_lock lock(knownHosts().mutex);
    const auto known = knownHosts().byAddress.find(running.remote);
    if (known != knownHosts().byAddress.end()) return known->second;
  }
  return surveyRemote(running.remote, stop);
}

Target targetOf(const Recipe& recipe, const std::stop_token& stop) {
  Target target = hostOf(recipe.running, stop).target;
  if (recipe.threads > 0) target.threads = recipe.threads;
  return target;
}

Host surveyRemote(const std::string& address, const std::stop_token& stop) {
  Host host = WorkerConnection({}, address).call({.action = protocol::Action::Describe}, {stop}).host.value_or(Host());
  host.machine.measuredFrom = Machine::host().id;
  const std::scoped_lock lock(knownHosts().mutex);
  return knownHosts().byAddress[address] = host;
}

}  // namespace fusescope
