#include "profiler/worker.h"

#include <ranges>

#include "profiler/worker_connection.h"

namespace fusescope {

class Worker::Connections {
 public:
  explicit Connections(std::filesystem::path program) : local(std::move(program)) {}

  /// On the machine of the first task.
  protocol::Result call(const protocol::Request& request, const Monitor& monitor) {
    const std::string& address = request.tasks.at(0).recipe.running.remote;
    return address.empty() ? local.call(request, monitor) : remoteAt(address)->call(request, monitor);
  }

  WorkerConnection local;

 private:
  /// Only the last machine stays connected.
  std::shared_ptr<WorkerConnection> remoteAt(const std::string& address) {
    const std::scoped_lock lock(m_mutex);
    if (!m_remote || m_remote->address() != address) m_remote = std::make_shared<WorkerConnection>("", address);
    return m_remote;
  }

  std::mutex m_mutex;
  std::shared_ptr<WorkerConnection> m_remote;
};

namespace {

Profile withPlanOf(const Job& job, Profile profile) {
  if (!job.recipe.running.remote.empty()) profile.machine = hostOf(job.recipe.running).machine.name;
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

Worker::Worker(std::filesystem::path program) : m_connections(std::make_unique<Connections>(std::move(program))) {}

Worker::~Worker() = default;

void Worker::start() { m_connections->local.start(); }

int Worker::processId() const { return m_connections->local.processId(); }

Profile Worker::profile(const Job& job, const Effort& effort, const Monitor& monitor) {
  return profileInTurn({&job, 1}, effort, monitor).at(0);
}

std::vector<Profile> Worker::profileInTurn(std::span<const Job> jobs, const Effort& effort, const Monitor& monitor) {
  if (jobs.empty()) return {};
  protocol::Request request{.action = protocol::Action::Profile, .effort = effort};
  for (const Job& job : jobs) request.tasks.push_back(protocol::Task::of(job));
  std::vector<Profile> profiles = m_connections->call(request, monitor).profiles;
  for (auto&& [job, profile] : std::views::zip(jobs, profiles)) profile = withPlanOf(job, std::move(profile));
  return profiles;
}

RunResult Worker::profileWithOutputs(const Job& job, const Effort& effort, const Monitor& monitor) {
  protocol::Result result =
      m_connections->call({protocol::Action::ProfileWithOutputs, {protocol::Task::of(job)}, effort}, monitor);
  return {std::move(result.outputs), withPlanOf(job, result.profiles.at(0))};
}

RunResult Worker::run(const Job& job, const Monitor& monitor) {
  protocol::Result result = m_connections->call({protocol::Action::Run, {protocol::Task::of(job)}}, monitor);
  return {std::move(result.outputs), withPlanOf(job, result.profiles.at(0))};
}

std::vector<Timing> Worker::race(std::span<const Job> jobs, const Effort& effort, const Monitor& monitor) {
  if (jobs.empty()) return {};
  protocol::Request request{.action = protocol::Action::Race, .effort = effort};
  for (const Job& job : jobs) request.tasks.push_back(protocol::Task::of(job));
  std::vector<Timing> latencies;
  for (const Profile& profile : m_connections->call(request, monitor).profiles) latencies.push_back(profile.latency);
  return latencies;
}

std::optional<std::vector<Tensor>> Worker::runOnOnnxRuntime(const std::filesystem::path& file,
                                                            std::span<const Tensor> inputs, const Monitor& monitor,
                                                            const Running& running) {
  const protocol::Task task{.file = std::filesystem::absolute(file),
                            .recipe = {.running = running},
                            .inputs = {inputs.begin(), inputs.end()}};
  protocol::Result result = m_connections->call({protocol::Action::RunOnOnnxRuntime, {task}}, monitor);
  if (result.unavailable) return std::nullopt;
  return std::move(result.outputs);
}

std::vector<std::vector<Listing>> Worker::listings(const Job& job, std::vector<int> clusters, const Monitor& monitor) {
  const protocol::Request request{
      .action = protocol::Action::ListCode, .tasks = {protocol::Task::of(job)}, .clusters = std::move(clusters)};
  return m_connections->call(request, monitor).listings;
}

DeviceList Worker::devices(const Running& running, const Monitor& monitor) {
  const protocol::Task task{.recipe = {.running = running}};
  return m_connections->call({protocol::Action::ListDevices, {task}}, monitor).devices;
}

}  // namespace fusescope
