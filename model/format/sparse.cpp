#include "model/format/sparse.h"

#include <algorithm>

#include "model/error.h"
#include "model/system/memory.h"

namespace fusescope::format {
namespace {

/// `index` has one number for each of `extents`.
std::int64_t placeOf(std::span<const std::int64_t> index, const Extents& extents) {
  std::int64_t place = 0;
  for (std::size_t axis = 0; axis < extents.size(); ++axis) {
    if (index[axis] < 0 || index[axis] >= extents[axis]) {
      throw badInput("a sparse weight has the index {} on an axis of size {}", index[axis], extents[axis]);
    }
    place = (place * extents[axis]) + index[axis];
  }
  return place;
}

}  // namespace

Tensor densified(const Extents& extents, const Tensor& values, const Tensor& indices) {
  const ElementType type = values.type();
  const std::int64_t width = byteSize(type);
  if (width == 0 || byteSize(type, 2) != 2 * width) throw badInput("sparse {} is not supported", nameOf(type));
  const Extents indexed = indices.extents().size() == 2 ? extents : Extents{elementCount(extents)};
  if (indices.size() != values.size() * std::ssize(indexed)) {
    throw badInput("its {} values do not go with indices of {}", values.size(), toString(indices.extents()));
  }
  return Tensor::lazy(type, extents, [=] {
    requireMemory(byteSize(type, elementCount(extents)), "a sparse weight, with its zeros,");
    const std::vector<std::int64_t> places = indices.toIntegers();
    return Tensor::filled(type, extents, [&](std::span<std::byte> dense) {
      for (std::int64_t i = 0; i < values.size(); ++i) {
        const std::int64_t place = placeOf(std::span(places).subspan(i * indexed.size()), indexed);
        std::ranges::copy(values.bytes().subspan(i * width, width), dense.subspan(place * width).begin());
      }
    });
  });
}

}  // namespace fusescope::format
