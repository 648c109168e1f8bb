#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

namespace fusescope::vulkan {

/// A compute shader for Vulkan 1.1. It is also kept in `cacheFolder`, unless that is empty.
std::vector<std::uint32_t> spirvOf(const std::string& glsl, const std::filesystem::path& cacheFolder);

}  // namespace fusescope::vulkan
