#pragma once

#include <cstdint>
#include <vector>

#include "profiler/accuracy/reals.h"
#include "profiler/accuracy/verdict.h"

namespace fusescope {

/// Finds an axis along which a tensor holds things of different kinds, such as boxes up to 640 and scores up to 1,
/// and measures each kind against its own range.
class ChannelTally {
 public:
  struct Grouping {
    int axis = -1;
    std::vector<ChannelGroup> groups;  ///< empty if the ranges are alike along every axis
  };

  void add(const Reals& tested, const Reals& reference);
  [[nodiscard]] Grouping result() const;

 private:
  /// For each axis, a group of one for each channel. None if the axis is too long, or differs between samples.
  std::vector<std::vector<ChannelGroup>> m_axes;
  std::int64_t m_elements = 0;
};

}  // namespace fusescope
