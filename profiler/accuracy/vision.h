#pragma once

#include <cstdint>
#include <map>

#include "profiler/accuracy/reals.h"

// Measures that know what an output means. docs/accuracy.md says how they read it.

namespace fusescope {

/// The intersection over union of the two masks, averaged over the classes that either has.
class MaskTally {
 public:
  void add(const Reals& tested, const Reals& reference);
  [[nodiscard]] double iou() const;

 private:
  struct Overlap {
    std::int64_t both = 0;
    std::int64_t either = 0;
  };

  std::map<std::int64_t, Overlap> m_classes;
  bool m_shapesDiffer = false;
};

/// The share of the boxes, of both runs, that have a partner of the same class in the other.
class BoxTally {
 public:
  /// The two may hold different numbers of boxes. Throws if the reference's shape is not one of boxes.
  void add(const Reals& tested, const Reals& reference);
  [[nodiscard]] double matched() const;

 private:
  std::int64_t m_pairs = 0;
  std::int64_t m_boxes = 0;
};

}  // namespace fusescope
