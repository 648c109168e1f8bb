#include "profiler/worker.h"

#include <ranges>

#include "profiler/worker_connection.h"

namespace fusescope {

/// Under a name that keeps the protocol out of the header.
class Worker::Connection : public WorkerConnection {
  using WorkerConnection::WorkerConnection;
};

namespace {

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

Worker::Worker(std::filesystem::path program) : m_connection(std::make_unique<Connection>(std::move(program))) {}

Worker::~Worker() = default;

void Worker::start() { m_connection->start(); }

int Worker::processId() const { return m_connection->processId(); }

Profile Worker::profile(const Job& job, const Effort& effort, const Monitor& monitor) {
  return profileInTurn({&job, 1}, effort, monitor).at(0);
}

std::vector<Profile> Worker::profileInTurn(std::span<const Job> jobs, const Effort& effort, const Monitor& monitor) {
  protocol::Request request{.action = protocol::Action::Profile, .effort = effort};
  for (const Job& job : jobs) request.tasks.push_back(protocol::Task::of(job));
  std::vector<Profile> profiles = m_connection->call(request, monitor).profiles;
  for (auto&& [job, profile] : std::views::zip(jobs, profiles)) profile = withPlanOf(job, std::move(profile));
  return profiles;
}

RunResult Worker::profileWithOutputs(const Job& job, const Effort& effort, const Monitor& monitor) {
  protocol::Result result =
      m_connection->call({protocol::Action::ProfileWithOutputs, {protocol::Task::of(job)}, effort}, monitor);
  return {std::move(result.outputs), withPlanOf(job, result.profiles.at(0))};
}

RunResult Worker::run(const Job& job, const Monitor& monitor) {
  protocol::Result result = m_connection->call({protocol::Action::Run, {protocol::Task::of(job)}}, monitor);
  return {std::move(result.outputs), withPlanOf(job, result.profiles.at(0))};
}

std::vector<Timing> Worker::race(std::span<const Job> jobs, const Effort& effort, const Monitor& monitor) {
  if (jobs.empty()) return {};
  protocol::Request request{.action = protocol::Action::Race, .effort = effort};
  for (const Job& job : jobs) request.tasks.push_back(protocol::Task::of(job));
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
      .action = protocol::Action::ListCode, .tasks = {protocol::Task::of(job)}, .clusters = std::move(clusters)};
  return m_connection->call(request, monitor).listings;
}

DeviceList Worker::devices(const std::string& backend, const Monitor& monitor) {
  const protocol::Task task{.recipe = {.running = {.backend = backend}}};
  return m_connection->call({protocol::Action::ListDevices, {task}}, monitor).devices;
}

}  // namespace fusescope
