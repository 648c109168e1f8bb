#include "backends/onnxruntime/executable.h"

#include <algorithm>
#include <unordered_set>

#include "backends/onnxruntime/session.h"
#include "model/node_parts.h"
#include "model/onnx_file.h"
#include "model/stopwatch.h"
#include "model/system/memory.h"
#include "model/system/temporary_folder.h"
#include "optimizer/onnxruntime/traced_plan.h"
#include "optimizer/rewrite/rewrite.h"

namespace fusescope {
namespace {

/// A profile tells nodes apart by their names alone, and ONNX Runtime refuses a name that is there twice.
GraphPtr withOwnNames(const Graph& original, std::unordered_set<std::string>& taken) {
  Graph graph = original;
  for (Node& node : graph.nodes) {
    const std::string stem = node.name.empty() ? node.label() : node.name;
    node.name = stem;
    for (std::size_t number = taken.size(); !taken.insert(node.name).second; ++number) {
      node.name = formatted("{} ({})", stem, number);
    }
    for (GraphPtr* body : attributeBodiesOf(node)) *body = withOwnNames(**body, taken);
  }
  return std::make_shared<const Graph>(std::move(graph));
}

Model withOwnNames(Model model) {
  std::unordered_set<std::string> taken;
  model.graph = withOwnNames(*model.graph, taken);
  return model;
}

class OnnxRuntimeExecutable : public Executable {
 public:
  OnnxRuntimeExecutable(PlanPtr plan, Model exported, const Running& running)
      : m_plan(std::move(plan)),
        m_exported(withOwnNames(std::move(exported))),
        m_options{.threads = m_plan->target.threads, .rests = true, .running = running},
        m_session(m_exported, m_options) {}

  void bind(std::span<const Tensor> inputs) override {
    m_session.bind(inputs);
    m_inputs.assign(inputs.begin(), inputs.end());
    m_settled = nullptr;
  }

  PlanPtr settle() override {
    if (m_settled) return m_settled;
    const TemporaryFolder folder;
    Model optimized;
    m_trace = record(*openProfiled(folder, optimized));
    Plan plan = *m_plan;
    plan.clusters = ort::clustersOf(m_trace, withOwnNames(plan.model), optimized.graph.get()).clusters;
    plan.isProvisional = false;
    m_settled = std::make_shared<const Plan>(std::move(plan));
    return m_settled;
  }

  void run() override { m_session.run(); }

  void runTimed(std::span<double> clusterMilliseconds) override {
    settle();
    run();
    for (std::size_t i = 0; i < std::min(clusterMilliseconds.size(), m_trace.steps.size()); ++i) {
      const std::vector<double>& runs = m_trace.steps[i].milliseconds;
      clusterMilliseconds[i] = runs[m_timedRuns % runs.size()];
    }
    ++m_timedRuns;
  }

  [[nodiscard]] std::vector<Tensor> outputs() const override { return m_session.outputs(); }
  [[nodiscard]] std::string backendOf(std::size_t /*cluster*/) const override { return "onnxruntime"; }

  /// ONNX Runtime records the thread that starts each node, and not those that help it.
  [[nodiscard]] RunTrace trace() const override {
    RunTrace trace;
    for (const ort::Trace::Span& span : m_trace.lastRun) {
      std::string lane = span.thread == 0 ? "ONNX Runtime" : "ONNX Runtime " + std::to_string(span.thread);
      if (span.depth > 0) lane += ", body " + std::to_string(span.depth);
      trace.spans.push_back({TimeSpan::Kind::Cluster, std::move(lane), span.step, span.start, span.duration});
    }
    return trace;
  }

 private:
  std::unique_ptr<OnnxRuntimeSession> openProfiled(const TemporaryFolder& folder, Model& optimized) const {
    OnnxRuntimeSession::Options options = m_options;
    options.profilePrefix = folder / "profile";
    // Its graph comes only with another copy of the weights, which for a large model is not worth the wait.
    constexpr std::int64_t largestSaved = std::int64_t{1} << 30U;
    if (m_plan->weightBytes > largestSaved) return std::make_unique<OnnxRuntimeSession>(m_exported, options);
    options.optimizedModel = folder / "optimized.onnx";
    try {
      auto session = std::make_unique<OnnxRuntimeSession>(m_exported, options);
      optimized = readModel(options.optimizedModel);
      return session;
    } catch (const Error&) {  // a graph that a provider has compiled cannot be saved
      options.optimizedModel.clear();
      return std::make_unique<OnnxRuntimeSession>(m_exported, options);
    }
  }

  /// The first run warms up, and the trace leaves it out.
  ort::Trace record(OnnxRuntimeSession& session) const {
    constexpr std::size_t eventsAtMost = 50'000;  // writing and reading them is slower than the runs
    const std::size_t mostRuns = std::min<std::size_t>(eventsAtMost / (m_exported.graph->nodes.size() + 1), 25);
    session.bind(m_inputs);
    session.run();
    const Stopwatch watch;
    for (std::size_t runs = 0; runs == 0 || (runs < mostRuns && watch.seconds() < 0.4); ++runs) {
      session.run();
    }
    return ort::readTrace(session.endProfiling());
  }

  PlanPtr m_plan;
  Model m_exported;
  OnnxRuntimeSession::Options m_options;
  OnnxRuntimeSession m_session;
  std::vector<Tensor> m_inputs;
  PlanPtr m_settled;
  ort::Trace m_trace;  ///< with a step for each of the settled Plan's clusters
  std::size_t m_timedRuns = 0;
};

}  // namespace

std::unique_ptr<Executable> compileForOnnxRuntime(const PlanPtr& plan, const Model& original, const Recipe& recipe) {
  requireMemory(2 * plan->weightBytes, "keeping the weights in two sessions of ONNX Runtime");
  // Not the Plan's model, whose fixed shapes would let ONNX Runtime optimize more than it can in the export.
  return std::make_unique<OnnxRuntimeExecutable>(plan, rewriteForExport(original, recipe).model, recipe.running);
}

}  // namespace fusescope
