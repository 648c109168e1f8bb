#include "backends/onnxruntime/session.h"

#include <dlfcn.h>
#include <onnxruntime/core/session/onnxruntime_c_api.h>

#include <algorithm>
#include <cstdlib>
#include <functional>

#include "model/error.h"

namespace fusescope {
namespace {

/// All that we call is in this version of the API, so older libraries do too.
constexpr std::uint32_t ortApiVersion = 14;

const OrtApi* loadOrtApi() {
  const char* chosen = std::getenv("FUSESCOPE_ONNXRUNTIME");
  // Its own ONNX and Protobuf stay apart from ours.
  void* library = dlopen(chosen && *chosen != '\0' ? chosen : "libonnxruntime.so.1", RTLD_NOW | RTLD_LOCAL);
  void* entry = library ? dlsym(library, "OrtGetApiBase") : nullptr;
  return entry ? reinterpret_cast<decltype(&OrtGetApiBase)>(entry)()->GetApi(ortApiVersion) : nullptr;
}

const OrtApi* ortApi() {
  static const OrtApi* const api = loadOrtApi();
  return api;
}

void checkOrt(OrtStatus* status) {
  if (!status) return;
  const std::string message = ortApi()->GetErrorMessage(status);
  ortApi()->ReleaseStatus(status);
  throw badInput("ONNX Runtime: {}", message);
}

template <class T>
using OrtOwner = std::unique_ptr<T, void (*)(T*)>;

/// Calls a function whose last parameter receives a new object, and owns that.
template <class T, class Create, class... Args>
OrtOwner<T> createOrt(void (*release)(T*), Create create, Args... args) {
  T* object = nullptr;
  checkOrt(create(args..., &object));
  return {object, release};
}

/// Never released, as its threads may outlast static destructors.
OrtEnv* ortEnvironment() {
  static OrtEnv* const environment =
      createOrt(ortApi()->ReleaseEnv, ortApi()->CreateEnv, ORT_LOGGING_LEVEL_FATAL, "fusescope").release();
  return environment;
}

template <class Count, class Name>
std::vector<std::string> ortNames(const OrtSession* session, Count countOf, Name nameOf) {
  OrtAllocator* allocator = nullptr;
  checkOrt(ortApi()->GetAllocatorWithDefaultOptions(&allocator));
  std::size_t count = 0;
  checkOrt(countOf(session, &count));
  std::vector<std::string> names;
  for (std::size_t place = 0; place < count; ++place) {
    char* name = nullptr;
    checkOrt(nameOf(session, place, allocator, &name));
    names.emplace_back(name);
    allocator->Free(allocator, name);
  }
  return names;
}

Tensor copyOfOrtValue(OrtValue* value) {
  const OrtApi& api = *ortApi();
  const auto info = createOrt(api.ReleaseTensorTypeAndShapeInfo, api.GetTensorTypeAndShape, value);
  ONNXTensorElementDataType type{};
  std::size_t rank = 0;
  checkOrt(api.GetTensorElementType(info.get(), &type));
  if (type == ONNX_TENSOR_ELEMENT_DATA_TYPE_STRING) throw badInput("ONNX Runtime: an output holds strings");
  checkOrt(api.GetDimensionsCount(info.get(), &rank));
  Extents extents(rank);
  checkOrt(api.GetDimensions(info.get(), extents.data(), rank));
  void* elements = nullptr;
  checkOrt(api.GetTensorMutableData(value, &elements));
  return Tensor::filled(static_cast<ElementType>(type), extents, [&](std::span<std::byte> bytes) {
    std::copy_n(static_cast<const std::byte*>(elements), bytes.size(), bytes.begin());
  });
}

template <class Range, class Project>
auto pointersTo(const Range& items, Project project) {
  std::vector<std::invoke_result_t<Project, const typename Range::value_type&>> pointers;
  pointers.reserve(items.size());
  for (const auto& item : items) pointers.push_back(project(item));
  return pointers;
}

}  // namespace

struct OnnxRuntimeSession::State {
  OrtOwner<OrtSession> session;
  std::vector<std::string> inputNames;
  std::vector<std::string> outputNames;
  std::vector<Tensor> tensors;  ///< that `inputs` point into
  std::vector<OrtOwner<OrtValue>> inputs;
  std::vector<OrtOwner<OrtValue>> outputs;
};

bool OnnxRuntimeSession::isAvailable() { return ortApi() != nullptr; }

OnnxRuntimeSession::OnnxRuntimeSession(const std::filesystem::path& file, const Options& options) {
  if (!isAvailable()) throw badInput("ONNX Runtime is not installed; FUSESCOPE_ONNXRUNTIME can name its library");
  const OrtApi& api = *ortApi();
  const auto settings = createOrt(api.ReleaseSessionOptions, api.CreateSessionOptions);
  checkOrt(api.SetSessionGraphOptimizationLevel(settings.get(), options.optimize ? ORT_ENABLE_ALL : ORT_DISABLE_ALL));
  checkOrt(api.SetIntraOpNumThreads(settings.get(), options.threads));
  m_state = std::make_unique<State>(
      createOrt(api.ReleaseSession, api.CreateSession, ortEnvironment(), file.c_str(), settings.get()));
  m_state->inputNames = ortNames(m_state->session.get(), api.SessionGetInputCount, api.SessionGetInputName);
  m_state->outputNames = ortNames(m_state->session.get(), api.SessionGetOutputCount, api.SessionGetOutputName);
}

OnnxRuntimeSession::~OnnxRuntimeSession() = default;

void OnnxRuntimeSession::bind(std::span<const Tensor> inputs) {
  if (inputs.size() != m_state->inputNames.size()) {
    throw badInput("ONNX Runtime: the model has {} inputs, not {}", m_state->inputNames.size(), inputs.size());
  }
  const OrtApi& api = *ortApi();
  const auto memory = createOrt(api.ReleaseMemoryInfo, api.CreateCpuMemoryInfo, OrtArenaAllocator, OrtMemTypeDefault);
  m_state->inputs.clear();
  m_state->tensors.assign(inputs.begin(), inputs.end());
  for (const Tensor& tensor : m_state->tensors) {
    void* elements = const_cast<std::byte*>(tensor.bytes().data());  // inputs are only read
    m_state->inputs.push_back(createOrt(api.ReleaseValue, api.CreateTensorWithDataAsOrtValue, memory.get(), elements,
                                        tensor.bytes().size(), tensor.extents().data(), tensor.extents().size(),
                                        static_cast<ONNXTensorElementDataType>(tensor.type())));
  }
}

void OnnxRuntimeSession::run() {
  const auto text = [](const std::string& name) { return name.c_str(); };
  const auto inputNames = pointersTo(m_state->inputNames, text);
  const auto outputNames = pointersTo(m_state->outputNames, text);
  const auto inputs = pointersTo(m_state->inputs, [](const OrtOwner<OrtValue>& value) { return value.get(); });
  std::vector<OrtValue*> outputs(outputNames.size());
  m_state->outputs.clear();
  checkOrt(ortApi()->Run(m_state->session.get(), nullptr, inputNames.data(), inputs.data(), inputs.size(),
                         outputNames.data(), outputNames.size(), outputs.data()));
  for (OrtValue* output : outputs) m_state->outputs.emplace_back(output, ortApi()->ReleaseValue);
}

std::vector<Tensor> OnnxRuntimeSession::outputs() const {
  std::vector<Tensor> copies;
  copies.reserve(m_state->outputs.size());
  for (const OrtOwner<OrtValue>& output : m_state->outputs) copies.push_back(copyOfOrtValue(output.get()));
  return copies;
}

}  // namespace fusescope
