#include "backends/onnxruntime/library.h"

#include <dlfcn.h>

#include <cstdlib>

#include "model/error.h"

namespace fusescope::ort {
namespace {

/// All that we call is in this version of the API, which came with ONNX Runtime 1.16.
constexpr std::uint32_t apiVersion = 16;

struct Library {
  const OrtApi* api = nullptr;
  std::string fault;
};

Library load() {
  const char* chosen = std::getenv("FUSESCOPE_ONNXRUNTIME");
  const char* name = chosen && *chosen != '\0' ? chosen : "libonnxruntime.so.1";
  void* handle = dlopen(name, RTLD_NOW | RTLD_LOCAL);  // its own ONNX and Protobuf stay apart from ours
  if (!handle) return {.fault = formatted("ONNX Runtime is not installed ({})", dlerror())};
  void* entry = dlsym(handle, "OrtGetApiBase");
  if (!entry) return {.fault = formatted("'{}' is not ONNX Runtime", name)};
  const OrtApiBase& base = *reinterpret_cast<decltype(&OrtGetApiBase)>(entry)();
  return {base.GetApi(apiVersion),
          formatted("ONNX Runtime {} is older than 1.{}", base.GetVersionString(), apiVersion)};
}

const Library& library() {
  static const Library loaded = load();
  return loaded;
}

}  // namespace

const OrtApi& api() {
  if (!library().api) throw badInput("{}; FUSESCOPE_ONNXRUNTIME can name its library", library().fault);
  return *library().api;
}

bool isInstalled() { return library().api != nullptr; }

OrtEnv* environment() {
  // Never released, as its threads may outlast static destructors.
  static OrtEnv* const shared = [] {
    auto* made = ask<OrtEnv*>(api().CreateEnv, ORT_LOGGING_LEVEL_FATAL, "fusescope");
    check(api().DisableTelemetryEvents(made));
    return made;
  }();
  return shared;
}

OrtAllocator* allocator() { return ask<OrtAllocator*>(api().GetAllocatorWithDefaultOptions); }

void check(OrtStatus* status) {
  if (!status) return;
  std::string message = api().GetErrorMessage(status);
  api().ReleaseStatus(status);
  message.erase(message.find_last_not_of(" \n") + 1);
  throw badInput("ONNX Runtime: {}", message);
}

}  // namespace fusescope::ort
