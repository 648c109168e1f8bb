#include "backends/vulkan/spirv.h"

#include <shaderc/shaderc.hpp>

#include <cstring>

#include "backends/sealed_file.h"
#include "model/content_hash.h"
#include "model/error.h"
#include "model/system/files.h"

namespace fusescope::vulkan {
namespace {

/// It is not optimized: every driver does that, and only a driver knows the specialization constants.
std::string compiled(const std::string& glsl) {
  static const shaderc::Compiler compiler;
  shaderc::CompileOptions options;
  options.SetTargetEnvironment(shaderc_target_env_vulkan, shaderc_env_version_vulkan_1_1);
  const shaderc::SpvCompilationResult result =
      compiler.CompileGlslToSpv(glsl, shaderc_compute_shader, "kernel", options);
  if (result.GetCompilationStatus() != shaderc_compilation_status_success)
    throw internalError("a generated shader does not compile: {}", result.GetErrorMessage());
  return std::string(asText(std::as_bytes(std::span(result.cbegin(), result.cend()))));
}

}  // namespace

std::vector<std::uint32_t> spirvOf(const std::string& glsl, const std::filesystem::path& cacheFolder) {
  const std::filesystem::path file = cacheFolder / (contentHash(glsl) + ".spv");
  std::optional<std::string> bytes = cacheFolder.empty() ? std::nullopt : readSealed(file);
  if (!bytes) {
    bytes = compiled(glsl);
    if (!cacheFolder.empty()) writeSealed(file, *bytes);
  }
  std::vector<std::uint32_t> words(bytes->size() / sizeof(std::uint32_t));
  std::memcpy(words.data(), bytes->data(), words.size() * sizeof(std::uint32_t));
  return words;
}

}  // namespace fusescope::vulkan
