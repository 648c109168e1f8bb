#include "backends/stepped_executable.h"

#include <algorithm>
#include <chrono>
#include <ranges>
#include <unordered_map>

#include "backends/onnxruntime/fallback.h"
#include "model/steps/runner.h"
#include "optimizer/stepped_plan.h"

namespace fusescope {
namespace {

/// Compiled regions are forgotten when they hold this many nodes in all, which is about a gigabyte.
constexpr std::size_t mostNodesKept = 250'000;
/// A long loop's timeline ends after this many.
constexpr std::size_t mostSpans = 100'000;

/// For each cluster of a region's Plan, the one that does the same work in another Plan of that region.
std::vector<std::size_t> counterpartsOf(const Plan& plan, const Plan& other) {
  std::vector<std::size_t> clusterOfNode(other.model.graph->nodes.size(), other.clusters.size() - 1);
  for (const auto& [place, cluster] : std::views::enumerate(other.clusters)) {
    for (const NodeId node : cluster.nodes) clusterOfNode[node] = place;
  }
  std::vector<std::size_t> counterparts;
  for (const auto& [place, cluster] : std::views::enumerate(plan.clusters)) {
    const auto chief =
        std::ranges::find(cluster.nodes, cluster.name, [&](NodeId id) { return plan.model.graph->nodes[id].name; });
    if (place < std::ssize(other.clusters) && other.clusters[place].nodes == cluster.nodes) {
      counterparts.push_back(place);
    } else if (cluster.nodes.empty()) {
      counterparts.push_back(counterparts.empty() ? 0 : counterparts.back());
    } else {
      counterparts.push_back(clusterOfNode[chief == cluster.nodes.end() ? cluster.nodes.back() : *chief]);
    }
  }
  return counterparts;
}

class SteppedExecutable : public Executable, StepRunner {
 public:
  SteppedExecutable(PlanPtr plan, RegionCompiler compile)
      : m_plan(std::move(plan)),
        m_steps(*m_plan->steps),
        m_compile(std::move(compile)),
        m_states(m_steps.model.stepCount) {}

  void bind(std::span<const Tensor> inputs) override {
    const Graph& graph = *m_steps.model.main.graph;
    for (const auto& [id, given] : std::views::zip(graph.inputs, inputs)) {
      const TensorType& wanted = graph.values[id].type;
      if (!wanted.containers.empty() || (given.type() == wanted.element && given.extents() == wanted.extents()))
        continue;
      throw badInput("input '{}' must be {}, but is {}", graph.values[id].name, wanted.toString(), given.describe());
    }
    m_inputs.assign_range(inputs);
  }

  PlanPtr settle() override {
    m_records.assign(m_states.size(), {});
    runAs(Mode::Recording);
    Plan settled = *m_plan;
    settled.isProvisional = false;
    describeSteps(settled, m_records);
    m_backends.clear();
    m_fallbacks.clear();
    for (const auto& [step, state, record] : std::views::zip(m_steps.model.allSteps(), m_states, m_records)) {
      state.firstCluster = m_backends.size();
      if (record.region && record.clusterCount() > 0) {
        m_fallbacks.append_range(state.fallbacks);
        for (const auto& [place, emulation] : std::views::enumerate(state.emulations))
          settled.clusters.at(state.firstCluster + place).emulation = emulation;
      }
      m_fallbacks.resize(state.firstCluster + record.clusterCount());
      for (std::size_t cluster = 0; cluster < record.clusterCount(); ++cluster)
        m_backends.push_back(record.region                       ? state.backends[cluster]
                             : step->kind == Step::Kind::Foreign ? "onnxruntime"
                                                                 : "host");
    }
    return std::make_shared<const Plan>(std::move(settled));
  }

  void run() override { runAs(Mode::Plain); }

  void runTimed(std::span<double> clusterMilliseconds) override {
    if (m_records.size() != m_states.size()) throw internalError("the plan is not settled");
    std::ranges::fill(clusterMilliseconds, 0.0);
    m_milliseconds = clusterMilliseconds;
    m_trace = {};
    m_started = m_charged = Clock::now();
    runAs(Mode::Timed);
  }

  [[nodiscard]] std::vector<Tensor> outputs() const override { return m_outputs; }
  [[nodiscard]] std::string backendOf(std::size_t cluster) const override { return m_backends.at(cluster); }
  [[nodiscard]] std::string fallbackOf(std::size_t cluster) const override { return m_fallbacks.at(cluster); }
  [[nodiscard]] RunTrace trace() const override { return m_trace; }
  [[nodiscard]] DeviceUse deviceUse() const override { return m_deviceUse; }

  /// Of the region's first run, unless that has been forgotten since.
  [[nodiscard]] std::vector<Listing> listingsOf(std::size_t cluster) const override {
    for (const auto& [state, record] : std::views::zip(m_states, m_records)) {
      if (!record.region || cluster < state.firstCluster || cluster >= state.firstCluster + record.clusterCount())
        continue;
      const auto variant = state.variants.find(record.region->signature);
      if (variant != state.variants.end()) return variant->second.executable->listingsOf(cluster - state.firstCluster);
    }
    return {};
  }

 private:
  using Clock = std::chrono::steady_clock;
  using Milliseconds = std::chrono::duration<double, std::milli>;
  enum class Mode : std::uint8_t { Plain, Recording, Timed };

  /// A region for one signature.
  struct Variant {
    RegionPlanPtr region;
    std::unique_ptr<Executable> executable;
    RegionPlanPtr shownAs;  ///< the one that `counterparts` are in
    std::vector<std::size_t> counterparts;
  };

  struct StepState {
    std::unordered_map<std::string, Variant> variants;
    std::vector<std::string> backends;  ///< of the recorded region's clusters
    std::vector<std::string> fallbacks;
    std::vector<std::string> emulations;
    ForeignNode foreign;
    std::size_t firstCluster = 0;
  };

  void runAs(Mode mode) {
    m_mode = mode;
    m_outputs.clear();
    m_outputs = runSteps(m_steps.model, m_inputs);
  }

  Variant& variantFor(const Step& step, std::span<const Tensor> inputs) {
    StepState& state = m_states[step.id];
    const std::string signature = signatureOf(step, inputs);
    if (const auto known = state.variants.find(signature); known != state.variants.end()) return known->second;

    const auto ahead = m_steps.planned.find(step.id);
    const bool isPlanned = ahead != m_steps.planned.end() && ahead->second->signature == signature;
    Variant variant{.region = isPlanned ? ahead->second : m_steps.planRegion(step, inputs)};
    if (variant.region->plan) {
      variant.executable = m_compile(variant.region->plan);
      m_deviceUse = variant.executable->deviceUse();  // regions share their memory, so the last has the total
    }
    m_nodesKept += step.nodes.size() + 1;
    if (m_nodesKept > mostNodesKept) {
      for (StepState& each : m_states) each.variants.clear();
      m_nodesKept = 0;
    }
    return state.variants[signature] = std::move(variant);
  }

  /// Empty if the recorded run had no clusters here.
  static std::span<const std::size_t> counterpartsIn(const StepRecord& record, Variant& variant) {
    if (record.clusterCount() == 0) return {};
    if (std::exchange(variant.shownAs, record.region) != record.region)
      variant.counterparts = counterpartsOf(*variant.region->plan, *record.region->plan);
    return variant.counterparts;
  }

  std::vector<Tensor> runKernels(const Step& step, std::span<const Tensor> inputs) override {
    Variant& variant = variantFor(step, inputs);
    if (m_mode == Mode::Recording) recordRegion(m_records[step.id], m_states[step.id], variant);
    if (!variant.executable) return variant.region->region.completed({});
    variant.executable->bind(dataInputsOf(step, inputs));
    if (m_mode == Mode::Timed) {
      m_regionMilliseconds.resize(variant.region->plan->clusters.size());
      const double start = Milliseconds(Clock::now() - m_started).count();
      variant.executable->runTimed(m_regionMilliseconds);
      traceRegion(step, variant, start);
      for (const auto& [cluster, time] :
           std::views::zip(counterpartsIn(m_records[step.id], variant), m_regionMilliseconds)) {
        m_milliseconds[m_states[step.id].firstCluster + cluster] += time;
        m_charged += std::chrono::duration_cast<Clock::duration>(Milliseconds(time));
      }
    } else {
      variant.executable->run();
    }
    return variant.region->region.completed(variant.executable->outputs());
  }

  /// Transfers that recur, as in a loop, are summed.
  void traceRegion(const Step& step, Variant& variant, double start) {
    const std::span<const std::size_t> counterparts = counterpartsIn(m_records[step.id], variant);
    if (counterparts.empty()) return;
    const auto inWhole = [&](int cluster) {
      return cluster == none ? none : static_cast<int>(m_states[step.id].firstCluster + counterparts[cluster]);
    };
    const Clock::time_point interrupted = Clock::now();
    RunTrace region = variant.executable->trace();
    for (TimeSpan& span : region.spans)
      addSpan({span.kind, std::move(span.lane), inWhole(span.cluster), start + span.start, span.duration});
    double apart = region.hostMilliseconds;
    for (Transfer& transfer : region.transfers) {
      apart += transfer.milliseconds;
      transfer.cluster = inWhole(transfer.cluster);
      const auto same = std::ranges::find_if(m_trace.transfers, [&](const Transfer& known) {
        return known.cluster == transfer.cluster && known.isUpload == transfer.isUpload;
      });
      if (same == m_trace.transfers.end()) {
        m_trace.transfers.push_back(transfer);
      } else {
        same->bytes += transfer.bytes;
        same->milliseconds += transfer.milliseconds;
      }
    }
    m_trace.hostMilliseconds += region.hostMilliseconds;
    const Clock::duration tracing = Clock::now() - interrupted;  // which is no part of the run
    m_started += tracing;
    m_charged += tracing + std::chrono::duration_cast<Clock::duration>(Milliseconds(apart));
  }

  void addSpan(TimeSpan span) {
    if (m_trace.spans.size() < mostSpans) m_trace.spans.push_back(std::move(span));
  }

  static void recordRegion(StepRecord& record, StepState& state, Variant& variant) {
    ++record.runs;
    const bool isFirst = !record.region || !record.region->plan;
    if (isFirst) record.region = variant.region;
    if (!variant.executable) return;
    const Plan& plan = *variant.region->plan;
    if (isFirst) {
      state.backends.clear();
      state.fallbacks.clear();
      const PlanPtr settled = variant.executable->settle();
      state.emulations.assign_range(settled->clusters | std::views::transform(&Cluster::emulation));
      for (std::size_t cluster = 0; cluster < plan.clusters.size(); ++cluster) {
        state.backends.push_back(variant.executable->backendOf(cluster));
        state.fallbacks.push_back(variant.executable->fallbackOf(cluster));
      }
    }
    record.macs.resize(record.clusterCount());
    for (const auto& [place, cluster] : std::views::zip(counterpartsIn(record, variant), plan.clusters))
      record.macs[place] += cluster.macs;
    record.regionBytes = std::max(record.regionBytes, plan.activationBytes);
  }

  std::vector<Tensor> runForeign(const Step& step, std::span<const Tensor> inputs) override {
    ForeignNode& foreign = m_states[step.id].foreign;
    if (!foreign) {
      foreign =
          onOnnxRuntime(m_steps.model.model, *step.graph, step.node(), m_steps.recipe.running, m_steps.target.threads);
    }
    return foreign(inputs);
  }

  /// For a region, this is the handing over of its tensors, which goes to its last cluster.
  void paused(const Step& step) override {
    const std::size_t clusters = m_mode == Mode::Timed ? m_records[step.id].clusterCount() : 0;
    if (clusters == 0) return;
    const Clock::time_point now = Clock::now();
    const double time = Milliseconds(now - std::exchange(m_charged, now)).count();
    const std::size_t cluster = m_states[step.id].firstCluster + clusters - 1;
    m_milliseconds[cluster] += time;
    if (!m_records[step.id].region)
      addSpan({TimeSpan::Kind::Cluster, "Host", static_cast<int>(cluster), Milliseconds(now - m_started).count() - time,
               time});
  }

  void finished(const Step& step, std::span<const Tensor> outputs) override {
    paused(step);
    if (m_mode != Mode::Recording) return;
    StepRecord& record = m_records[step.id];
    record.heldBytes = std::max(record.heldBytes, heldBytes());
    if (step.kind == Step::Kind::Kernels) return;
    std::int64_t bytes = 0;
    for (const Tensor& output : outputs) {
      bytes += bytesHeldBy(output);
      if (record.runs == 0) record.results.push_back(Tensor::lazy(output.type(), output.extents(), {}));
    }
    record.resultBytes = std::max(record.resultBytes, bytes);
    ++record.runs;
  }

  PlanPtr m_plan;
  const SteppedPlan& m_steps;
  RegionCompiler m_compile;
  std::vector<StepState> m_states;    ///< by step
  std::vector<StepRecord> m_records;  ///< likewise, of the run that settled the Plan
  std::vector<std::string> m_backends;
  std::vector<std::string> m_fallbacks;
  DeviceUse m_deviceUse;
  std::size_t m_nodesKept = 0;
  std::vector<Tensor> m_inputs;
  std::vector<Tensor> m_outputs;

  Mode m_mode = Mode::Plain;
  std::span<double> m_milliseconds;
  std::vector<double> m_regionMilliseconds;
  RunTrace m_trace;
  Clock::time_point m_started;
  Clock::time_point m_charged;  ///< the time up to here is in `m_milliseconds`
};

}  // namespace

std::unique_ptr<Executable> makeSteppedExecutable(PlanPtr plan, RegionCompiler compile) {
  return std::make_unique<SteppedExecutable>(std::move(plan), std::move(compile));
}

}  // namespace fusescope
