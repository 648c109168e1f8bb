#pragma once

#include <optional>
#include <span>
#include <vector>

#include "backends/vulkan/device.h"
#include "backends/vulkan/glsl/shader.h"

namespace fusescope::vulkan {

/// Where an operand lies: in one range or, if it is too large for a binding, in several of pageBytes() each.
using Pages = std::vector<Range>;

/// Leaves room to start a binding at an aligned offset.
constexpr std::int64_t pageBytes(const Capabilities& device) { return (device.bindingBytes / 256 - 1) * 256; }

/// Shaders read whole groups of four words, so every range is padded to them.
constexpr std::int64_t paddedBytes(std::int64_t bytes) { return bytes == 0 ? 16 : kernel::roundUp(bytes, 16); }

Pages pagesOf(const Range& range, const Capabilities& device);

struct BoundShader {
  PipelineSource source;
  Dispatch dispatch;  ///< with no pipeline yet
};

/// Gives each page a binding, or where the device has too few, lets neighbours share one. Then completes the shader.
/// With `workgroups`, only those are dispatched. Throws Unsupported.
BoundShader bindShader(const Shader& shader, std::span<const Pages> operands, const Capabilities& device,
                       std::optional<kernel::Interval> workgroups = {});

}  // namespace fusescope::vulkan
