#pragma once

// Nothing links to the loader, so that the program starts without one.
#define VK_NO_PROTOTYPES
#define VMA_STATIC_VULKAN_FUNCTIONS 0
#define VMA_DYNAMIC_VULKAN_FUNCTIONS 1
#define VMA_VULKAN_VERSION 1001000
#include <vma/vk_mem_alloc.h>
