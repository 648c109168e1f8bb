#include "profiler/tuning/tuning.h"

#include <algorithm>
#include <ranges>

#include "model/content_hash.h"
#include "model/stopwatch.h"
#include "model/units.h"
#include "optimizer/option_values.h"
#include "profiler/remote/hosts.h"
#include "profiler/runs/workspace.h"
#include "profiler/sweep.h"
#include "profiler/tuning/knowledge.h"
#include "profiler/tuning/output_check.h"

namespace fusescope {
namespace {

/// What one search is of.
struct TuningSubject {
  std::string label;
  Recipe recipe;
  std::vector<Tensor> inputs;
  bool isForRecipe = true;
};

std::vector<TuningSubject> subjectsOf(const TuningRequest& request) {
  std::vector<TuningSubject> shapes;
  for (const SweepPoint& point : sweepPointsOf({request.file, request.model, request.recipe, request.samples}))
    shapes.push_back({point.label() + ", ", point.job.recipe, point.job.inputs});
  if (shapes.empty())
    shapes.push_back({"", request.recipe, request.samples.empty() ? std::vector<Tensor>() : request.samples[0].inputs});

  std::vector<TuningSubject> subjects;
  const int all = targetOf(request.recipe).threads;
  const int fewest = request.recipe.tuning.fewerThreads ? std::max(1, all / 4) : all;
  for (int threads = all; threads >= fewest; threads /= 2) {
    for (TuningSubject subject : shapes) {
      subject.label += counted(threads, "thread");
      subject.recipe.threads = threads;
      subject.isForRecipe = threads == all;
      subjects.push_back(std::move(subject));
    }
  }
  return subjects;
}

void addNodesByType(const Graph& graph, std::map<std::string, std::vector<NodePath>>& nodes) {
  for (const Node& node : graph.nodes) {
    if (!node.origins.empty()) nodes[spelling::normalized(node.op)].push_back(node.origins[0]);
    for (const GraphPtr& body : node.bodies()) addNodesByType(*body, nodes);
  }
}

class ModelTuner {
 public:
  ModelTuner(Worker& worker, const TuningRequest& request, const Monitor& monitor,
             const std::function<void(const TuningResult&)>& onNews)
      : m_worker(worker), m_request(request), m_monitor(monitor), m_onNews(onNews) {}

  TuningResult run() {
    if (m_request.recipe.running.backend == "onnxruntime")
      throw badInput("only our own back ends can be tuned, and ONNX Runtime chooses its kernels itself");
    const std::vector<TuningSubject> subjects = subjectsOf(m_request);
    m_modelHash = hashOfPath(m_request.file);
    m_result.choices = m_request.recipe.tuning.choices;
    for (std::size_t left = subjects.size(); const TuningSubject& subject : subjects) {
      const bool isStopped = m_request.finish.stop_requested() || m_monitor.stop.stop_requested();
      if ((isStopped || !m_result.lostLink.empty()) && !m_result.searches.empty()) break;
      try {
        search(subject, left--);
      } catch (const Error& error) {
        if (error.kind() == Error::Kind::LostLink) noteLostLink(error.what());
        if (error.isInterruption() && !m_result.searches.empty()) break;
        if (subjects.size() == 1) throw;
        throw Error(error.kind(), formatted("with {}: {}", subject.label, error.what()), error.node());
      }
    }
    return m_result;
  }

 private:
  void warn(const std::string& warning) {
    if (!std::ranges::contains(m_result.warnings, warning)) m_result.warnings.push_back(warning);
  }

  void noteLostLink(const std::string& message) {
    m_result.lostLink = message;
    warn(message + "; what was measured until then is kept, and the search can be resumed");
  }

  /// A knowledge base that is damaged or read-only costs only what it would have given.
  void useKnowledge(const std::function<void()>& use) {
    const std::string failure = failureOfCandidate(use);
    if (!failure.empty()) warn("tuning goes on without the knowledge base: " + failure);
  }

  /// By the types in the file, and by those that rewrites have made, such as Attention.
  std::optional<std::set<NodePath>> chosenNodes(const Job& job) {
    const Tuning& tuning = job.recipe.tuning;
    if (tuning.nodes.empty() && tuning.types.empty()) return std::nullopt;
    std::set<NodePath> nodes;
    for (const auto& choice : tuning.nodes) nodes.insert(choice.second.path);
    std::map<std::string, std::vector<NodePath>> byType;
    for (const Model* model : {&m_request.model, &job.plan->model}) addNodesByType(*model->graph, byType);
    for (const std::string& type : tuning.types) {
      const std::vector<NodePath>& found = byType[spelling::normalized(type)];
      if (found.empty()) warn(formatted("the model has no operator of the type '{}' to tune", type));
      nodes.insert_range(found);
    }
    return nodes;
  }

  /// The same for searches whose times can stand for each other's.
  [[nodiscard]] std::string identityOf(Recipe recipe, const std::string& device) const {
    recipe.tuning = {.ranks = recipe.tuning.ranks, .smallChannels = recipe.tuning.smallChannels};
    recipe.debugging = {};
    recipe.running.remote = {};  // the device says all that counts
    return contentHash(m_modelHash + device + toJson(recipe));
  }

  Job jobOf(const TuningSubject& subject) {
    Recipe recipe = subject.recipe;
    recipe.debugging.dumps.clear();  // or each candidate would write its kernels
    if (subject.isForRecipe) recipe.tuning.choices = m_result.choices;
    return makeJob(m_request.file, m_request.model, std::move(recipe), subject.inputs, m_monitor.stop);
  }

  /// It gets an equal share of the time that is left, with the `left` - 1 searches after it.
  void search(const TuningSubject& subject, std::size_t left) {
    const Job job = jobOf(subject);
    const std::string device = KnowledgeBase::deviceOf(job.recipe.running, job.plan->target.threads);
    const std::string identity = identityOf(job.recipe, device);
    KnobSearchRequest request{.scope = {job.recipe.tuning, chosenNodes(job)},
                              .tolerance = job.recipe.tolerance,
                              .finish = m_request.finish,
                              .memoryBytes = hostOf(job.recipe.running).machine.memoryBytes};
    if (subject.isForRecipe) request.scope.settled = m_settled;
    useKnowledge([&] { request.known = m_knowledge.choicesFor(device); });
    const bool isResumed = m_request.resumes && resume(identity, subject.label, request);

    const std::size_t place = m_result.searches.size();
    const auto take = [&](KnobReport report) {
      report.label = subject.label + (isResumed ? ", resumed" : "");
      report.threads = job.plan->target.threads;
      report.isForRecipe = subject.isForRecipe;
      if (subject.isForRecipe) m_result.choices = report.choices;
      m_result.searches.resize(place);
      m_result.searches.push_back(std::move(report));
      if (m_onNews) m_onNews(m_result);
    };
    const auto save = [&](const KnobProgress& progress) {
      useKnowledge([&] { m_knowledge.saveProgress(identity, progress); });
    };
    request.onStep = [&](const KnobReport& report, const KnobProgress& progress) {
      if (report.candidates > 0) save(progress);  // until then, the file may know more
      take(report);
    };
    request.seconds = std::max(0.0, m_request.seconds - m_watch.seconds()) / static_cast<double>(left);
    WorkerBench bench(m_worker, m_request.model, job);
    const KnobSearchResult result = searchKnobs(bench, request, m_monitor);

    if (!result.lostLink.empty()) noteLostLink(result.lostLink);
    learn(device, result);
    // Other shapes must not undo what was confirmed for these.
    if (subject.isForRecipe) m_settled.insert_range(result.sites | std::views::keys);
    if (job.plan->isProvisional && std::ranges::contains(job.plan->clusters, Cluster::Kind::Pending, &Cluster::kind))
      warn("clusters inside branches and loops, and those whose shapes depend on the data, are not searched");
    take(result.report);
  }

  bool resume(const std::string& identity, const std::string& label, KnobSearchRequest& request) {
    std::optional<KnobProgress> progress;
    useKnowledge([&] { progress = m_knowledge.progressOf(identity); });
    if (!progress) {
      warn(formatted("there is no search to resume for this model and Recipe with {}, so a new one was made", label));
      return false;
    }
    request.known = withChanges(request.known, progress->choices);
    request.records = std::move(progress->records);
    return true;
  }

  void learn(const std::string& device, const KnobSearchResult& result) {
    KnobChoices confirmed;
    for (const TunedKnob& each : result.report.kept) {
      if (result.report.race) confirmed[each.knob.key] = each.knob.value;
    }
    useKnowledge([&] { m_knowledge.learn(device, confirmed, result.refuted); });
  }

  Worker& m_worker;
  const TuningRequest& m_request;
  const Monitor& m_monitor;
  const std::function<void(const TuningResult&)>& m_onNews;
  Stopwatch m_watch;
  KnowledgeBase m_knowledge;
  std::string m_modelHash;
  std::set<std::string, std::less<>> m_settled;
  TuningResult m_result;
};

}  // namespace

bool TuningResult::isConfirmed() const {
  return std::ranges::all_of(
      searches, [](const KnobReport& search) { return !search.isForRecipe || search.kept.empty() || search.race; });
}

Recipe TuningResult::appliedTo(Recipe recipe) const {
  recipe.tuning.choices = choices;
  recipe.tuning.beforeRunning = recipe.tuning.usesKnowledge = false;
  return recipe;
}

std::string TuningResult::describe() const {
  if (searches.size() == 1) return searches[0].describe();
  return joined(searches, "; ",
                [](const KnobReport& search) { return formatted("with {}, {}", search.label, search.describe()); });
}

TuningResult tuneModel(Worker& worker, const TuningRequest& request, const Monitor& monitor,
                       const std::function<void(const TuningResult&)>& onNews) {
  return ModelTuner(worker, request, monitor, onNews).run();
}

}  // namespace fusescope
