#include "model/system/shared_library.h"

#include <dlfcn.h>

#include <cstdlib>

namespace fusescope {

std::expected<void*, std::string> entryOfLibrary(const std::string& library, const char* symbol) {
  void* handle = dlopen(library.c_str(), RTLD_NOW | RTLD_LOCAL);  // never closed, as libraries leave threads
  if (void* entry = handle ? dlsym(handle, symbol) : nullptr) return entry;
  const char* cause = dlerror();  // NOLINT(concurrency-mt-unsafe): it is for each thread
  return std::unexpected(cause ? cause : library);
}

void addToSearchPath(const char* variable, const std::filesystem::path& folder) {
  std::error_code ignored;
  const char* before = std::getenv(variable);  // NOLINT(concurrency-mt-unsafe): no other thread reads the environment
  const std::string paths = before ? before : "";
  if (!is_directory(folder, ignored) || paths.contains(folder.string())) return;
  setenv(variable, (paths + (paths.empty() ? "" : ":") + folder.string()).c_str(), 1);  // NOLINT(concurrency-mt-unsafe)
}

}  // namespace fusescope
