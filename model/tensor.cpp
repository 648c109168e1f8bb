#include "model/tensor.h"

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <mutex>

#include "model/error.h"
#include "model/numeric.h"

namespace fusescope {

std::int64_t elementCount(const Extents& extents) {
  // A count too large for any memory stays at this, which leaves room to multiply it by an element's bits.
  constexpr std::int64_t beyondMemory = std::int64_t{1} << 55U;
  std::int64_t count = 1;
  for (const std::int64_t extent : extents) {
    if (__builtin_mul_overflow(count, extent, &count) || count > beyondMemory) count = beyondMemory;
  }
  return count;
}

Extents rowMajorStrides(const Extents& extents) {
  Extents strides(extents.size(), 1);
  for (std::size_t axis = extents.size(); axis > 1; --axis) strides[axis - 2] = strides[axis - 1] * extents[axis - 1];
  return strides;
}

std::string toString(const Extents& extents) {
  return "[" + joined(extents, ", ", [](std::int64_t extent) { return std::to_string(extent); }) + "]";
}

class Tensor::Storage {
 public:
  Storage(std::span<const std::byte> bytes, std::shared_ptr<const void> owner)
      : m_ready(true), m_bytes(bytes), m_owner(std::move(owner)) {}
  explicit Storage(std::function<Tensor()> compute) : m_compute(std::move(compute)) {}

  std::span<const std::byte> bytes(std::int64_t expectedSize) {
    if (m_ready.load(std::memory_order_acquire)) return m_bytes;
    const std::scoped_lock lock(m_mutex);
    if (m_compute) {
      const Tensor result = m_compute();
      if (result.byteSize() != expectedSize) throw internalError("a tensor was computed with the wrong size");
      m_bytes = result.bytes();
      m_owner = result.m_storage;
      m_compute = nullptr;
      m_ready.store(true, std::memory_order_release);
    }
    return m_bytes;
  }

 private:
  std::atomic<bool> m_ready = false;
  std::mutex m_mutex;
  std::function<Tensor()> m_compute;
  std::span<const std::byte> m_bytes;
  std::shared_ptr<const void> m_owner;
};

Tensor Tensor::filled(ElementType type, Extents extents, const std::function<void(std::span<std::byte>)>& fill) {
  const std::size_t size = fusescope::byteSize(type, elementCount(extents));
  // calloc gets large blocks from the system already zeroed.
  const std::shared_ptr<void> memory(std::calloc(std::max<std::size_t>(size, 1), 1),
                                     [](void* block) { std::free(block); });
  if (!memory) throw badInput("there is not enough memory for a tensor of {}{}", nameOf(type), toString(extents));
  const std::span bytes(static_cast<std::byte*>(memory.get()), size);
  if (fill) fill(bytes);
  return borrowed(type, std::move(extents), bytes, memory);
}

Tensor Tensor::borrowed(ElementType type, Extents extents, std::span<const std::byte> bytes,
                        std::shared_ptr<const void> owner) {
  const std::int64_t size = fusescope::byteSize(type, elementCount(extents));
  if (fusescope::byteSize(type) != 0 && size != std::ssize(bytes)) {
    throw badInput("{}{} takes {} bytes, not {}", nameOf(type), toString(extents), size, bytes.size());
  }
  const auto alignment = static_cast<std::uintptr_t>(std::clamp<std::int64_t>(fusescope::byteSize(type), 1, 8));
  if (reinterpret_cast<std::uintptr_t>(bytes.data()) % alignment != 0) {
    return lazy(type, extents, [type, extents, bytes, owner = std::move(owner)] {
      return filled(type, extents, [&](std::span<std::byte> copy) { std::ranges::copy(bytes, copy.begin()); });
    });
  }
  Tensor tensor;
  tensor.m_type = type;
  tensor.m_extents = std::move(extents);
  tensor.m_storage = std::make_shared<Storage>(bytes, std::move(owner));
  return tensor;
}

Tensor Tensor::lazy(ElementType type, Extents extents, std::function<Tensor()> compute) {
  Tensor tensor;
  tensor.m_type = type;
  tensor.m_extents = std::move(extents);
  tensor.m_storage = std::make_shared<Storage>(std::move(compute));
  return tensor;
}

Tensor Tensor::ofFloats(Extents extents, std::span<const float> values) {
  const auto copy = std::make_shared<const std::vector<float>>(values.begin(), values.end());
  return borrowed(ElementType::Float32, std::move(extents), std::as_bytes(std::span(*copy)), copy);
}

Tensor Tensor::ofIntegers(Extents extents, std::span<const std::int64_t> values) {
  const auto copy = std::make_shared<const std::vector<std::int64_t>>(values.begin(), values.end());
  return borrowed(ElementType::Int64, std::move(extents), std::as_bytes(std::span(*copy)), copy);
}

Tensor Tensor::reshaped(Extents extents) const {
  if (elementCount(extents) != size())
    throw badInput("cannot reshape {} to {}", toString(m_extents), toString(extents));
  Tensor tensor = *this;
  tensor.m_extents = std::move(extents);
  return tensor;
}

std::span<const std::byte> Tensor::bytes() const {
  return m_storage ? m_storage->bytes(byteSize()) : std::span<const std::byte>();
}

std::vector<double> Tensor::toDoubles() const {
  const std::byte* elements = bytes().data();
  std::vector<double> values(size());
  for (std::int64_t i = 0; i < std::ssize(values); ++i) values[i] = realAt(m_type, elements, i);
  return values;
}

std::vector<std::int64_t> Tensor::toIntegers() const {
  const std::byte* elements = bytes().data();
  std::vector<std::int64_t> values(size());
  for (std::int64_t i = 0; i < std::ssize(values); ++i) values[i] = integerAt(m_type, elements, i);
  return values;
}

}  // namespace fusescope
