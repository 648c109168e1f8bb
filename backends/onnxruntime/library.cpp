#include "backends/onnxruntime/library.h"

#include <cstdlib>

#include "model/error.h"
#include "model/system/shared_library.h"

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
  const auto entry = entryOfLibrary(name, "OrtGetApiBase");
  if (!entry) return {.fault = formatted("ONNX Runtime is not installed ({})", entry.error())};
  const OrtApiBase& base = *reinterpret_cast<decltype(&OrtGetApiBase)>(*entry)();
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
