#include "profiler/worker_connection.h"

#include <algorithm>

#include "optimizer/gpu/placement.h"

namespace fusescope {
namespace {

bool usesVulkan(const protocol::Request& request) {
  return std::ranges::any_of(request.tasks,
                             [](const protocol::Task& task) { return gpu::usesVulkan(task.recipe.running); });
}

/// "ran model.onnx on Vulkan"
std::string describe(const protocol::Request& request) {
  const protocol::Task& task = request.tasks.front();
  if (request.action == protocol::Action::ListDevices)
    return "looked for the devices of " + task.recipe.running.backend;
  if (request.action == protocol::Action::WriteLibrary) return "compiled " + task.file.string();
  return formatted("ran {}{}", task.file.string(), usesVulkan(request) ? " on Vulkan" : "");
}

protocol::Reply converse(const protocol::Channel& channel, const protocol::Request& request, const Monitor& monitor) {
  channel.send(request);
  while (true) {
    protocol::Reply reply = channel.receiveReply();
    const auto* progress = std::get_if<Progress>(&reply);
    if (!progress) return reply;
    if (monitor.report) monitor.report(*progress);
  }
}

}  // namespace

WorkerConnection::WorkerConnection(std::filesystem::path program)
    : m_program(program.empty() ? programBesideThis("fusescope-worker") : std::move(program)) {}

void WorkerConnection::start() {
  const std::unique_lock turn(m_turn, std::try_to_lock);
  if (turn) ensureRunning();  // otherwise a call is under way, and has started it
}

protocol::Result WorkerConnection::call(const protocol::Request& request, const Monitor& monitor) {
  const std::scoped_lock turn(m_turn);
  throwIfCancelled(monitor.stop);
  Process& process = ensureRunning();
  std::optional<protocol::Reply> reply;
  try {
    const std::stop_callback killOnStop(monitor.stop, [&] { process.kill(); });
    reply = converse({process.socket(), process.socket()}, request, monitor);
  } catch (const protocol::Disconnected&) {
    reply.reset();
  } catch (...) {
    finish();  // the stream is in the middle of a message
    throw;
  }
  if (!reply || monitor.stop.stop_requested()) {
    const std::string ending = finish();
    throwIfCancelled(monitor.stop);
    throw internalError("the worker process {} while it {}", ending, describe(request));
  }
  if (const auto* error = std::get_if<Error>(&*reply)) {
    if (usesVulkan(request)) finish();  // nothing else ends a hung kernel, or is sure to free a lost device
    throw *error;
  }
  return std::get<protocol::Result>(std::move(*reply));
}

Process& WorkerConnection::ensureRunning() {
  if (m_process && m_process->hasEnded()) finish();
  if (!m_process) m_process = std::make_unique<Process>(m_program);
  m_processId = m_process->id();
  return *m_process;
}

std::string WorkerConnection::finish() {
  m_processId = 0;
  return std::exchange(m_process, nullptr)->finish();
}

}  // namespace fusescope
