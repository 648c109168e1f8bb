#include "profiler/worker_connection.h"

#include <algorithm>

#include "optimizer/gpu/placement.h"
#include "profiler/remote/installation.h"
#include "profiler/remote/ssh.h"
#include "profiler/remote/worker_wanted.h"

namespace fusescope {
namespace {

bool usesVulkan(const protocol::Request& request) {
  return std::ranges::any_of(request.tasks,
                             [](const protocol::Task& task) { return gpu::usesVulkan(task.recipe.running); });
}

/// "ran model.onnx on Vulkan"
std::string describe(const protocol::Request& request) {
  if (request.action == protocol::Action::Describe) return "described its machine";
  const protocol::Task& task = request.tasks.front();
  if (request.action == protocol::Action::ListDevices)
    return "looked for the devices of " + task.recipe.running.backend;
  if (request.action == protocol::Action::WriteLibrary) return "compiled " + task.file.string();
  return formatted("ran {}{}", task.file.string(), usesVulkan(request) ? " on Vulkan" : "");
}

}  // namespace

WorkerConnection::WorkerConnection(std::filesystem::path program, std::string address)
    : m_program(program.empty() ? programBesideThis("fusescope-worker") : std::move(program)),
      m_address(std::move(address)) {}

void WorkerConnection::start() {
  const std::unique_lock turn(m_turn, std::try_to_lock);
  if (turn) ensureRunning();  // otherwise a call is under way, and has started it
}

protocol::Result WorkerConnection::call(protocol::Request request, const Monitor& monitor) {
  const std::scoped_lock turn(m_turn);
  throwIfCancelled(monitor.stop);
  Process& process = ensureRunning();
  if (!m_address.empty()) pack(request.tasks);
  std::optional<protocol::Reply> reply;
  try {
    const std::stop_callback killOnStop(monitor.stop, [&] { process.kill(); });
    if (!m_hasGreeted) awaitGreeting();
    reply = converse(request, monitor);
  } catch (const protocol::Disconnected&) {
    reply.reset();
  } catch (...) {
    finish();  // the stream is in the middle of a message
    throw;
  }
  if (monitor.stop.stop_requested()) {
    finish();
    throwIfCancelled(monitor.stop);
  }
  if (!reply) fail(request);
  if (const auto* error = std::get_if<Error>(&*reply)) {
    if (usesVulkan(request)) finish();  // nothing else ends a hung kernel, or is sure to free a lost device
    throw Error(error->kind(), (m_address.empty() ? "" : "on " + m_address + ": ") + error->what(), error->node());
  }
  return std::get<protocol::Result>(std::move(*reply));
}

Process& WorkerConnection::ensureRunning() {
  if (m_process && m_process->hasEnded()) finish();
  if (!m_process) {
    m_process = m_address.empty()
                    ? std::make_unique<Process>(std::vector{m_program.string()}, Process::Errors::WithOurs)
                    : remote::startScript(m_address, remote::workerScript());
  }
  m_processId = m_process->id();
  return *m_process;
}

// A remote shell may print anything ahead of it.
void WorkerConnection::awaitGreeting() {
  constexpr int mostLines = 1000;
  const protocol::Channel channel(m_process->stream(), m_process->stream());
  for (int count = 0; count < mostLines && !m_hasGreeted; ++count) {
    const std::string line = channel.receiveLine();
    if (line.starts_with(remote::systemMarker)) m_system = line.substr(remote::systemMarker.size());
    if (!line.starts_with(protocol::greeting)) continue;
    const std::string version = line.substr(protocol::greeting.size());
    if (version != protocol::version()) {
      const std::string fault =
          formatted("the worker {} is of Fusescope {}, and this is {}",
                    m_address.empty() ? m_program.string() : "on " + m_address, version, protocol::version());
      if (m_address.empty()) throw internalError("{}; install both again", fault);
      throw remote::WorkerWanted(m_address, m_system, fault);
    }
    m_hasGreeted = m_wasReached = true;
  }
  if (!m_hasGreeted) throw protocol::Disconnected();
}

void WorkerConnection::pack(std::vector<protocol::Task>& tasks) {
  std::erase_if(m_parcels, [](const auto& known) { return !known.second.isCurrent(); });
  for (protocol::Task& task : tasks) {
    if (!task.file.empty()) task.parcel = m_parcels.try_emplace(task.file, task.file).first->second.hash();
  }
}

protocol::Reply WorkerConnection::converse(const protocol::Request& request, const Monitor& monitor) {
  const protocol::Channel channel(m_process->stream(), m_process->stream());
  const auto pieceOf = [&](const std::string& hash) {
    for (const remote::Parcel& parcel : m_parcels | std::views::values) {
      if (const std::string_view piece = parcel.piece(hash); !piece.empty()) return piece;
    }
    return std::string_view();
  };
  channel.send(request);
  while (true) {
    protocol::Reply reply = channel.receiveReply();
    if (const auto* wanted = std::get_if<protocol::Wanted>(&reply)) {
      for (const std::string& hash : wanted->pieces) channel.sendPiece(pieceOf(hash));
    } else if (const auto* progress = std::get_if<Progress>(&reply)) {
      monitor.report(*progress);
    } else {
      return reply;
    }
  }
}

void WorkerConnection::fail(const protocol::Request& request) {
  const bool hadGreeted = m_hasGreeted;
  const std::unique_ptr<Process> process = std::move(m_process);
  const std::string system = m_system;
  finish();
  if (m_address.empty()) {
    process->kill();
    throw internalError("the worker process {} while it {}", describeEnding(process->status()), describe(request));
  }
  const int status = process->statusWithin(std::chrono::seconds(5)).value_or(remote::statusOfSsh);
  const std::string errors = remote::lastErrorsOf(*process);
  const std::string detail = errors.empty() ? "" : ": " + errors;
  if (status == remote::statusOfSsh || (system.empty() && !hadGreeted)) {
    if (m_wasReached) {
      const std::string cause = errors.empty() ? "" : " (" + errors + ")";
      throw Error(Error::Kind::LostLink, formatted("lost the link to {}{}", m_address, cause));
    }
    throw badInput("cannot reach {}{}. ssh must log in there without asking, as with a key and a known host", m_address,
                   detail);
  }
  if (hadGreeted)
    throw internalError("the worker process on {} {} while it {}", m_address, describeEnding(status),
                        describe(request));
  const bool isMissing = status == remote::statusOfNoWorker && !errors.contains("fusescope-worker");
  throw remote::WorkerWanted(
      m_address, system,
      isMissing ? m_address + " has no worker" : formatted("the worker on {} does not start{}", m_address, detail));
}

void WorkerConnection::finish() {
  m_processId = 0;
  m_hasGreeted = false;
  m_system.clear();
  m_process = nullptr;
}

}  // namespace fusescope
