#include "backends/cpu/pages.h"

#include "model/error.h"
#include "model/kernel/index.h"
#include "model/system/resident.h"

namespace fusescope::cpu {

Pages::Pages(std::int64_t bytes) {
  constexpr std::int64_t huge = hugePageBytes;
  // The last huge page only if nearly all of it is wanted, so that no more is taken than was planned.
  constexpr std::int64_t mostUnused = huge / 8;
  const std::int64_t mapped = bytes < huge / 2 ? bytes + 1 : kernel::roundUp(bytes, huge);
  m_pages = untouchedPages(mapped, (bytes + mostUnused) / huge * huge);
  if (!m_pages) throw badInput("there is not enough memory: the run needs {} MiB more", mapped >> 20);
}

}  // namespace fusescope::cpu
