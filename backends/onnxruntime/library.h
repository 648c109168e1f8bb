#pragma once

// ONNX Runtime's C API, for the files of this folder alone.

#include <onnxruntime/core/session/onnxruntime_c_api.h>

#include <memory>
#include <vector>

namespace fusescope::ort {

/// Loads the library when it is first called. Throws, saying why, if there is none that will do.
const OrtApi& api();
bool isInstalled();

OrtEnv* environment();
OrtAllocator* allocator();

/// Throws a failure as bad input, in ONNX Runtime's own words.
void check(OrtStatus* status);

template <class T>
using Owner = std::unique_ptr<T, void (*)(T*)>;

/// Calls a function whose last parameter receives its result.
template <class T, class Function, class... Args>
T ask(Function function, Args... args) {
  T result{};
  check(function(args..., &result));
  return result;
}

/// As ask(), for a new object.
template <class T, class Function, class... Args>
Owner<T> create(void (*release)(T*), Function function, Args... args) {
  return {ask<T*>(function, args...), release};
}

/// What C functions take in place of a list of strings. It points into them.
template <class Strings>
std::vector<const char*> pointersTo(const Strings& strings) {
  std::vector<const char*> pointers;
  pointers.reserve(strings.size());
  for (const auto& text : strings) pointers.push_back(text.c_str());
  return pointers;
}

}  // namespace fusescope::ort
