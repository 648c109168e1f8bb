#include "profiler/worker.h"

#include <algorithm>
#include <atomic>
#include <mutex>

#include "optimizer/gpu/placement.h"
#include "profiler/process.h"
#include "profiler/protocol.h"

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
  return formatted("ran {}{}", task.file.string(), usesVulkan(request) ? " on Vulkan" : "");
}

}  // namespace

class Worker::Connection {
 public:
  explicit Connection(std::filesystem::path program) : m_program(std::move(program)) {}

  void start() {
    const std::unique_lock turn(m_turn, std::try_to_lock);
    if (turn) ensureRunning();  // otherwise a call is under way, and has started it
  }

  [[nodiscard]] int processId() const { return m_processId; }

  protocol::Result call(const protocol::Request& request, const Monitor& monitor) {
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

 private:
  static protocol::Reply converse(const protocol::Channel& channel, const protocol::Request& request,
                                  const Monitor& monitor) {
    channel.send(request);
    while (true) {
      protocol::Reply reply = channel.receiveReply();
      const auto* progress = std::get_if<Progress>(&reply);
      if (!progress) return reply;
      if (monitor.report) monitor.report(*progress);
    }
  }

  Process& ensureRunning() {
    if (m_process && m_process->hasEnded()) finish();
    if (!m_process) m_process = std::make_unique<Process>(m_program);
    m_processId = m_process->id();
    return *m_process;
  }

  std::string finish() {
    m_processId = 0;
    return std::exchange(m_process, nullptr)->finish();
  }

  std::filesystem::path m_program;
  std::mutex m_turn;
  std::unique_ptr<Process> m_process;
  std::atomic<int> m_processId = 0;
};

namespace {

protocol::Task taskOf(const Job& job) {
  return {std::filesystem::absolute(job.file), job.recipe, job.plan->target.threads, protocol::digestOf(*job.plan),
          job.inputs};
}

Profile withPlanOf(const Job& job, Profile profile) {
  const PlanPtr settlement = std::exchange(profile.plan, job.plan);
  if (!settlement) return profile;
  Plan plan = *job.plan;
  plan.isProvisional = false;
  plan.clusters = settlement->clusters;
  plan.activationBytes = settlement->activationBytes;
  plan.weightBytes = settlement->weightBytes;
  profile.plan = std::make_shared<const Plan>(std::move(plan));
  return profile;
}

}  // namespace

Worker::Worker(std::filesystem::path program)
    : m_connection(
          std::make_unique<Connection>(program.empty() ? programBesideThis("fusescope-worker") : std::move(program))) {}

Worker::~Worker() = default;

void Worker::start() { m_connection->start(); }

int Worker::processId() const { return m_connection->processId(); }

Profile Worker::profile(const Job& job, const Effort& effort, const Monitor& monitor) {
  return profileInTurn({&job, 1}, effort, monitor).at(0);
}

std::vector<Profile> Worker::profileInTurn(std::span<const Job> jobs, const Effort& effort, const Monitor& monitor) {
  protocol::Request request{.action = protocol::Action::Profile, .effort = effort};
  for (const Job& job : jobs) request.tasks.push_back(taskOf(job));
  std::vector<Profile> profiles = m_connection->call(request, monitor).profiles;
  for (auto&& [job, profile] : std::views::zip(jobs, profiles)) profile = withPlanOf(job, std::move(profile));
  return profiles;
}

RunResult Worker::profileWithOutputs(const Job& job, const Effort& effort, const Monitor& monitor) {
  protocol::Result result = m_connection->call({protocol::Action::ProfileWithOutputs, {taskOf(job)}, effort}, monitor);
  return {std::move(result.outputs), withPlanOf(job, result.profiles.at(0))};
}

RunResult Worker::run(const Job& job, const Monitor& monitor) {
  protocol::Result result = m_connection->call({protocol::Action::Run, {taskOf(job)}}, monitor);
  return {std::move(result.outputs), withPlanOf(job, result.profiles.at(0))};
}

std::vector<Timing> Worker::race(std::span<const Job> jobs, const Effort& effort, const Monitor& monitor) {
  if (jobs.empty()) return {};
  protocol::Request request{.action = protocol::Action::Race, .effort = effort};
  for (const Job& job : jobs) request.tasks.push_back(taskOf(job));
  std::vector<Timing> latencies;
  for (const Profile& profile : m_connection->call(request, monitor).profiles) latencies.push_back(profile.latency);
  return latencies;
}

std::optional<std::vector<Tensor>> Worker::runOnOnnxRuntime(const std::filesystem::path& file,
                                                            std::span<const Tensor> inputs, const Monitor& monitor,
                                                            const Running& running) {
  const protocol::Task task{.file = std::filesystem::absolute(file),
                            .recipe = {.running = running},
                            .inputs = {inputs.begin(), inputs.end()}};
  protocol::Result result = m_connection->call({protocol::Action::RunOnOnnxRuntime, {task}}, monitor);
  if (result.unavailable) return std::nullopt;
  return std::move(result.outputs);
}

std::vector<std::vector<Listing>> Worker::listings(const Job& job, std::vector<int> clusters, const Monitor& monitor) {
  const protocol::Request request{
      .action = protocol::Action::ListCode, .tasks = {taskOf(job)}, .clusters = std::move(clusters)};
  return m_connection->call(request, monitor).listings;
}

DeviceList Worker::devices(const std::string& backend, const Monitor& monitor) {
  const protocol::Task task{.recipe = {.running = {.backend = backend}}};
  return m_connection->call({protocol::Action::ListDevices, {task}}, monitor).devices;
}

}  // namespace fusescope
