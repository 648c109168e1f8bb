#pragma once

#include "model/error.h"
#include "model/tensor.h"

namespace fusescope::ops {

/// The number of entries in a table that is filled while a model is planned, such as where each position of an axis
/// reads. Throws if there are too many, as a few bytes of a file can ask for any number.
inline std::int64_t tableSize(const Extents& extents) {
  constexpr std::int64_t mostEntries = 100'000'000;
  const std::int64_t size = elementCount(extents);
  if (size > mostEntries) throw badInput("it is too large: it would need a table of {} entries", toString(extents));
  return size;
}

}  // namespace fusescope::ops
