#include "model/kernel/copying.h"

#include <algorithm>
#include <cstring>

namespace fusescope::kernel {
namespace {

struct CopyLoop {
  std::int64_t extent = 1;
  std::int64_t from = 0;  ///< strides, in elements
  std::int64_t to = 0;
};

/// Outermost first, with neighbours that run on from each other joined. There are at least two.
std::vector<CopyLoop> copyLoops(const Extents& extents, const Extents& strides) {
  const Extents dense = rowMajorStrides(extents);
  std::vector<CopyLoop> loops(2);
  for (std::size_t axis = 0; axis < extents.size(); ++axis) {
    if (extents[axis] == 1) continue;
    CopyLoop loop{extents[axis], strides[axis], dense[axis]};
    if (loops.back().extent > 1 && loops.back().from == loop.from * loop.extent) {
      loop.extent *= loops.back().extent;
      loops.pop_back();
    }
    loops.push_back(loop);
  }
  // The two innermost loops are the one that reads neighbours, and the one that writes them.
  const auto reading = std::ranges::find(loops.begin(), loops.end() - 1, 1, &CopyLoop::from);
  if (reading != loops.end() - 1) std::iter_swap(reading, loops.end() - 2);
  return loops;
}

/// In blocks, so that a transpose uses the whole of each cache line that it touches.
template <class T>
void copyPlane(const T* from, T* to, CopyLoop rows, CopyLoop columns) {
  const std::int64_t block = columns.from == 1 ? columns.extent : 32;
  for (std::int64_t first = 0; first < columns.extent; first += block) {
    const std::int64_t count = std::min(block, columns.extent - first);
    for (std::int64_t row = 0; row < rows.extent; ++row) {
      const T* source = from + (row * rows.from) + (first * columns.from);
      T* target = to + (row * rows.to) + first;
      if (columns.from == 1) {
        std::copy_n(source, count, target);
      } else {
        for (std::int64_t i = 0; i < count; ++i) target[i] = source[i * columns.from];
      }
    }
  }
}

template <class T>
void copyNest(const T* from, T* to, std::span<const CopyLoop> loops) {
  if (loops.size() == 2) {
    copyPlane(from, to, loops[0], loops[1]);
    return;
  }
  for (std::int64_t i = 0; i < loops[0].extent; ++i)
    copyNest(from + (i * loops[0].from), to + (i * loops[0].to), loops.subspan(1));
}

}  // namespace

Tensor stridedCopy(const Tensor& source, const Extents& extents, std::int64_t start, const Extents& strides) {
  const std::vector<CopyLoop> loops = copyLoops(extents, strides);
  if (loops.back().from == 1 && loops.back().extent == source.size() && elementCount(extents) == source.size())
    return source.reshaped(extents);
  return Tensor::filled(source.type(), extents, [&](std::span<std::byte> bytes) {
    const auto copyAs = [&]<class T>(T /*element*/) {
      copyNest(source.as<T>().data() + start, reinterpret_cast<T*>(bytes.data()), loops);
    };
    switch (byteSize(source.type())) {
      case 1: copyAs(std::uint8_t{}); break;
      case 2: copyAs(std::uint16_t{}); break;
      case 4: copyAs(std::uint32_t{}); break;
      default: copyAs(std::uint64_t{});
    }
  });
}

Tensor concatenate(std::span<const Tensor> parts, const Extents& extents, int axis) {
  const std::int64_t rows = elementCount(Extents(extents.begin(), extents.begin() + axis));
  return Tensor::filled(parts.front().type(), extents, [&](std::span<std::byte> bytes) {
    std::int64_t column = 0;
    for (const Tensor& part : parts) {
      const std::int64_t width = part.byteSize() / rows;
      const std::byte* source = part.bytes().data();
      for (std::int64_t row = 0; row < rows; ++row) {
        std::memcpy(&bytes[(row * (std::ssize(bytes) / rows)) + column], source + (row * width), width);
      }
      column += width;
    }
  });
}

}  // namespace fusescope::kernel
