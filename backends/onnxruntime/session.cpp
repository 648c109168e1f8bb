#include "backends/onnxruntime/session.h"

#include "backends/onnxruntime/library.h"
#include "backends/onnxruntime/providers.h"
#include "backends/onnxruntime/values.h"
#include "model/node_parts.h"
#include "model/onnx_file.h"
#include "model/system/temporary_folder.h"

namespace fusescope {
namespace ort {
namespace {

void loadCustomOperators(OrtSessionOptions* settings, const std::filesystem::path& file) {
  std::error_code ignored;
  if (!std::filesystem::is_regular_file(file, ignored))
    throw badInput("custom-ops: there is no file '{}'", file.string());
  // A bare name would be looked for among the system's libraries.
  check(api().RegisterCustomOpsLibrary_V2(settings, std::filesystem::absolute(file).c_str()));
}

Owner<OrtSession> openSession(const std::filesystem::path& file, const OnnxRuntimeSession::Options& options) {
  OrtEnv* shared = environment();  // providers log to it
  const auto owner = create(api().ReleaseSessionOptions, api().CreateSessionOptions);
  OrtSessionOptions* settings = owner.get();
  const auto configure = [&](const char* key, const char* value) {
    check(api().AddSessionConfigEntry(settings, key, value));
  };
  check(api().SetSessionGraphOptimizationLevel(settings, options.optimize ? ORT_ENABLE_ALL : ORT_DISABLE_ALL));
  check(api().SetIntraOpNumThreads(settings, options.threads));
  if (!options.spins) configure("session.intra_op.allow_spinning", "0");
  if (options.rests) configure("session.force_spinning_stop", "1");
  if (!options.profilePrefix.empty()) check(api().EnableProfiling(settings, options.profilePrefix.c_str()));
  if (!options.optimizedModel.empty()) {
    check(api().SetOptimizedModelFilePath(settings, options.optimizedModel.c_str()));
    configure("session.optimized_model_external_initializers_file_name", "optimized.data");  // or it stops at 2 GB
  }
  for (const std::string& provider : options.running.providers) appendProvider(settings, provider);
  for (const std::string& library : options.running.customOps) loadCustomOperators(settings, library);
  return create(api().ReleaseSession, api().CreateSession, shared, file.c_str(), settings);
}

std::string takeText(char* text) {
  std::string copy = text;
  check(api().AllocatorFree(allocator(), text));
  return copy;
}

template <class Count, class Name>
std::vector<std::string> namesIn(const OrtSession* session, Count countOf, Name nameOf) {
  std::vector<std::string> names(ask<std::size_t>(countOf, session));
  for (std::size_t i = 0; i < names.size(); ++i) names[i] = takeText(ask<char*>(nameOf, session, i, allocator()));
  return names;
}

/// The node whose operator the message says is unknown, or has no kernel for its types.
const Node* nodeLackedIn(std::string_view message, const Graph& graph) {
  for (const Node& node : graph.nodes) {
    if (message.contains(formatted("{}:{}(-1) is not a registered", node.domain, node.op)) ||
        message.contains(formatted("No Op registered for {} ", node.op)) ||
        message.contains(formatted("Could not find an implementation for {}(", node.op))) {
      return &node;
    }
    for (const GraphPtr& body : node.bodies()) {
      if (const Node* inner = nodeLackedIn(message, *body)) return inner;
    }
  }
  return nullptr;
}

Error lackOf(const Node& node, std::string_view message) {
  const std::string name = qualifiedOpOf(node);
  if (message.contains("Could not find an implementation")) {
    return node.error(formatted("ONNX Runtime cannot run the operator '{}' on these types", name));
  }
  return node.error(
      formatted("the operator '{}' is not supported, and ONNX Runtime lacks it; --custom-ops loads a "
                "library that has it, and --map-op runs it as a standard operator",
                name));
}

}  // namespace
}  // namespace ort

class OnnxRuntimeSession::State {
 public:
  State(const std::filesystem::path& file, const Options& options)
      : m_session(ort::openSession(file, options)),
        m_inputNames(ort::namesIn(m_session.get(), ort::api().SessionGetInputCount, ort::api().SessionGetInputName)),
        m_outputNames(ort::namesIn(m_session.get(), ort::api().SessionGetOutputCount, ort::api().SessionGetOutputName)),
        m_fetched(ort::pointersTo(m_outputNames)),
        m_outputs(m_outputNames.size()) {}
  ~State() { releaseOutputs(); }
  State(const State&) = delete;
  State& operator=(const State&) = delete;

  void bind(std::span<const Tensor> inputs) {
    if (inputs.size() != m_inputNames.size()) {
      throw badInput("ONNX Runtime: the model has {} inputs, not {}", m_inputNames.size(), inputs.size());
    }
    releaseOutputs();  // one may be an input, passed through
    m_fed.clear();
    m_feeds.clear();
    m_values.clear();
    m_tensors.assign(inputs.begin(), inputs.end());
    for (std::size_t place = 0; place < m_tensors.size(); ++place) {
      const OrtValue* value = m_values.emplace_back(ort::valueOf(m_tensors[place])).get();
      if (!value) continue;
      m_fed.push_back(m_inputNames[place].c_str());
      m_feeds.push_back(value);
    }
  }

  void run() {
    releaseOutputs();
    ort::check(ort::api().Run(m_session.get(), nullptr, m_fed.data(), m_feeds.data(), m_feeds.size(), m_fetched.data(),
                              m_fetched.size(), m_outputs.data()));
    m_hasRun = true;
  }

  [[nodiscard]] std::vector<Tensor> outputs() const {
    std::vector<Tensor> copies(m_hasRun ? m_outputs.size() : 0);
    for (std::size_t i = 0; i < copies.size(); ++i) {
      const auto type =
          ort::create(ort::api().ReleaseTypeInfo, ort::api().SessionGetOutputTypeInfo, m_session.get(), i);
      copies[i] = ort::tensorOf(m_outputs[i], type.get());
    }
    return copies;
  }

  std::string endProfiling() {
    return ort::takeText(ort::ask<char*>(ort::api().SessionEndProfiling, m_session.get(), ort::allocator()));
  }

 private:
  void releaseOutputs() {
    m_hasRun = false;
    for (OrtValue*& output : m_outputs) ort::api().ReleaseValue(std::exchange(output, nullptr));
  }

  ort::Owner<OrtSession> m_session;
  std::vector<std::string> m_inputNames;
  std::vector<std::string> m_outputNames;
  std::vector<Tensor> m_tensors;  ///< that m_values point into
  std::vector<ort::Owner<OrtValue>> m_values;
  // The arguments of a run.
  std::vector<const char*> m_fed;
  std::vector<const OrtValue*> m_feeds;
  std::vector<const char*> m_fetched;
  std::vector<OrtValue*> m_outputs;
  bool m_hasRun = false;
};

bool OnnxRuntimeSession::isAvailable() { return ort::isInstalled(); }

OnnxRuntimeSession::OnnxRuntimeSession(const std::filesystem::path& file, const Options& options)
    : m_state(std::make_unique<State>(file, options)) {}

OnnxRuntimeSession::OnnxRuntimeSession(const Model& model, const Options& options) {
  const TemporaryFolder folder;
  const std::filesystem::path file = folder / "model.onnx";
  writeModel(model, file);
  try {
    m_state = std::make_unique<State>(file, options);
  } catch (const Error& error) {
    std::string message = error.what();
    if (const Node* node = ort::nodeLackedIn(message, *model.graph)) throw ort::lackOf(*node, message);
    const std::string preamble = formatted("Load model from {} failed:", file.string());  // not a file of the user's
    if (const std::size_t at = message.find(preamble); at != std::string::npos) message.erase(at, preamble.size());
    throw badInput("{}", message);
  }
}

OnnxRuntimeSession::~OnnxRuntimeSession() = default;

void OnnxRuntimeSession::bind(std::span<const Tensor> inputs) { m_state->bind(inputs); }

void OnnxRuntimeSession::run() { m_state->run(); }

std::vector<Tensor> OnnxRuntimeSession::outputs() const { return m_state->outputs(); }

std::filesystem::path OnnxRuntimeSession::endProfiling() { return m_state->endProfiling(); }

}  // namespace fusescope
