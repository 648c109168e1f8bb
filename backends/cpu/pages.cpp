#include "backends/cpu/pages.h"

#include <sys/mman.h>

#include "model/error.h"
#include "model/kernel/index.h"

namespace fusescope::cpu {
namespace {

constexpr std::int64_t hugePageBytes = 2 << 20;

std::byte* mapPages(std::size_t bytes) {
  void* memory = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (memory == MAP_FAILED) throw badInput("there is not enough memory: the run needs {} MiB more", bytes >> 20);
  return static_cast<std::byte*>(memory);
}

}  // namespace

Pages::Pages(std::int64_t bytes)
    : m_bytes(bytes < hugePageBytes / 2 ? bytes + 1 : kernel::roundUp(bytes, hugePageBytes)),
      m_data(mapPages(m_bytes)) {
  // The last huge page only if nearly all of it is wanted, so that no more is taken than was planned.
  constexpr std::int64_t mostUnused = hugePageBytes / 8;
  madvise(m_data, (bytes + mostUnused) / hugePageBytes * hugePageBytes, MADV_HUGEPAGE);
}

Pages::~Pages() { munmap(m_data, m_bytes); }

}  // namespace fusescope::cpu
