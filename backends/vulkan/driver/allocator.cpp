#define VMA_IMPLEMENTATION
#include "backends/vulkan/driver/allocator.h"  // IWYU pragma: keep
