#pragma once

#include "backends/vulkan/capabilities.h"
#include "optimizer/schedule.h"

namespace fusescope::vulkan {

/// Those of products.h.
enum class ProductTemplate : std::uint8_t { Direct, Staged, Cooperative, Bytes, Broadcast };

/// How a device computes the tiles that were planned for a contraction.
struct TemplateChoice {
  ProductTemplate kind = ProductTemplate::Direct;
  Workgroup tile;
  int threads = 1;
  std::int64_t sharedBytes = 0;
  std::int64_t turns = 0;  ///< at most, of a thread's loops together

  kernel::Expr leftShift;  ///< for Bytes
  kernel::Expr rightShift;
};

TemplateChoice chooseTemplate(const Contraction& work, const Capabilities& device);

}  // namespace fusescope::vulkan
