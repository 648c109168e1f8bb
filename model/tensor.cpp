#include "model/tensor.h"

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <cstring>
#include <map>
#include <mutex>

#include "model/error.h"
#include "model/numeric.h"
#include "model/system/host.h"
#include "model/system/resident.h"

namespace fusescope {
namespace {

/// What a thread's PassingReads hold: from a lazy tensor's storage to its elements.
struct PassingElements {
  int scopes = 0;
  std::map<std::shared_ptr<const void>, Tensor> computed;
};

PassingElements& passingElements() {
  thread_local PassingElements elements;
  return elements;
}

Tensor copyOf(ElementType type, const Extents& extents, std::span<const std::byte> bytes) {
  return Tensor::filled(type, extents, [&](std::span<std::byte> copy) { std::ranges::copy(bytes, copy.begin()); });
}

/// Throws before any room is made for what are no numbers.
const std::byte* numbersOf(const Tensor& tensor) {
  const std::byte* elements = tensor.bytes().data();
  if (tensor.size() > 0 && !isNumeric(tensor.type()))
    throw badInput("numbers are needed, but this is {}", tensor.describe());
  return elements;
}

}  // namespace

PassingReads::PassingReads() { ++passingElements().scopes; }

PassingReads::~PassingReads() {
  if (--passingElements().scopes == 0) passingElements().computed.clear();
}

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

class Tensor::Storage : public std::enable_shared_from_this<Storage> {
 public:
  Storage(std::span<const std::byte> bytes, std::shared_ptr<const void> owner)
      : m_ready(true), m_bytes(bytes), m_owner(std::move(owner)) {}
  explicit Storage(std::function<Tensor()> compute) : m_compute(std::move(compute)) {}
  explicit Storage(std::vector<Tensor> items) : m_items(std::move(items)) {}

  [[nodiscard]] std::span<const Tensor> items() const { return m_items; }

  std::span<const std::byte> bytes(std::int64_t expectedSize) {
    if (m_ready.load(std::memory_order_acquire)) return m_bytes;
    const std::scoped_lock lock(m_mutex);
    if (!m_compute) return m_bytes;
    PassingElements& passing = passingElements();
    if (const auto known = passing.computed.find(shared_from_this()); known != passing.computed.end())
      return known->second.bytes();

    const std::int64_t start = passing.scopes > 0 ? nanosecondsWorked() : 0;
    Tensor result = m_compute();
    if (result.byteSize() != expectedSize) throw internalError("a tensor was computed with the wrong size");
    if (passing.scopes > 0) {
      constexpr std::int64_t slowNanosecondsForAByte = 5;
      const std::span<const std::byte> elements = result.bytes();
      if (nanosecondsWorked() - start <= slowNanosecondsForAByte * expectedSize) {
        passing.computed.emplace(shared_from_this(), result);
        return elements;
      }
      // It may be a view of elements that are only passing.
      result = copyOf(ElementType::UInt8, {std::ssize(elements)}, elements);
    }
    m_bytes = result.bytes();
    m_owner = result.m_storage;
    m_compute = nullptr;
    m_ready.store(true, std::memory_order_release);
    return m_bytes;
  }

 private:
  std::atomic<bool> m_ready = false;
  std::mutex m_mutex;
  std::function<Tensor()> m_compute;
  std::span<const std::byte> m_bytes;
  std::shared_ptr<const void> m_owner;
  std::vector<Tensor> m_items;
};

Tensor Tensor::filled(ElementType type, Extents extents, const std::function<void(std::span<std::byte>)>& fill) {
  const std::size_t size = fusescope::byteSize(type, elementCount(extents));
  // calloc gets large blocks from the system already zeroed. A kernel's vectors should not straddle cache lines.
  constexpr std::size_t line = 64;
  std::size_t room = size + line;
  constexpr std::size_t leastInOwnPages = 128 << 10;
  const std::shared_ptr<void> memory =
      size >= leastInOwnPages && passingElements().scopes > 0
          ? ownPages(room)
          : std::shared_ptr<void>(std::calloc(room, 1), [](void* block) { std::free(block); });
  if (!memory) throw badInput("there is not enough memory for a tensor of {}{}", nameOf(type), toString(extents));
  void* start = memory.get();
  const std::span bytes(static_cast<std::byte*>(std::align(line, size, start, room)), size);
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
    return lazy(type, extents,
                [type, extents, bytes, owner = std::move(owner)] { return copyOf(type, extents, bytes); });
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

Tensor Tensor::ofStrings(Extents extents, std::span<const std::string> values) {
  if (elementCount(extents) != std::ssize(values))
    throw badInput("string{} takes {} strings, not {}", toString(extents), elementCount(extents), values.size());
  const auto packed = std::make_shared<std::string>();
  for (const std::string& value : values) {
    const auto length = static_cast<std::uint32_t>(value.size());
    packed->append(reinterpret_cast<const char*>(&length), sizeof(length)).append(value);
  }
  return borrowed(ElementType::String, std::move(extents), std::as_bytes(std::span(*packed)), packed);
}

Tensor Tensor::holding(Container container, ElementType type, std::vector<Tensor> items) {
  Tensor tensor;
  tensor.m_type = type;
  tensor.m_container = container;
  tensor.m_extents = {std::ssize(items)};
  tensor.m_storage = std::make_shared<Storage>(std::move(items));
  return tensor;
}

std::span<const Tensor> Tensor::items() const { return m_storage ? m_storage->items() : std::span<const Tensor>(); }

std::string Tensor::describe() const {
  if (!m_container) return std::string(nameOf(m_type)) + toString(m_extents);
  const std::span<const Tensor> held = items();
  if (m_container == Container::Optional) return held.empty() ? "an empty optional" : held[0].describe();
  if (m_container == Container::Map) return formatted("a map of {} {} values", held[0].size(), nameOf(m_type));
  return formatted("a sequence of {} {} {}", held.size(), nameOf(m_type), held.size() == 1 ? "item" : "items");
}

Tensor Tensor::reshaped(Extents extents) const {
  if (elementCount(extents) != size())
    throw badInput("cannot reshape {} to {}", toString(m_extents), toString(extents));
  Tensor tensor = *this;
  tensor.m_extents = std::move(extents);
  return tensor;
}

std::span<const std::byte> Tensor::bytes() const {
  if (m_container) throw badInput("a tensor is needed, but this is {}", describe());
  return m_storage ? m_storage->bytes(byteSize()) : std::span<const std::byte>();
}

std::vector<double> Tensor::toDoubles() const {
  const std::byte* elements = numbersOf(*this);
  std::vector<double> values(size());
  for (std::int64_t i = 0; i < std::ssize(values); ++i) values[i] = realAt(m_type, elements, i);
  return values;
}

std::vector<std::int64_t> Tensor::toIntegers() const {
  const std::byte* elements = numbersOf(*this);
  std::vector<std::int64_t> values(size());
  for (std::int64_t i = 0; i < std::ssize(values); ++i) values[i] = integerAt(m_type, elements, i);
  return values;
}

std::vector<std::string> Tensor::toStrings() const {
  if (m_type != ElementType::String) throw badInput("strings are needed, but this is {}", describe());
  std::string_view packed(reinterpret_cast<const char*>(bytes().data()), bytes().size());
  std::vector<std::string> values;
  for (std::uint32_t length = 0; packed.size() >= sizeof(length);) {
    std::memcpy(&length, packed.data(), sizeof(length));
    packed.remove_prefix(sizeof(length) + values.emplace_back(packed.substr(sizeof(length), length)).size());
  }
  if (std::ssize(values) != size()) throw badInput("{} holds {} strings", describe(), values.size());
  return values;
}

}  // namespace fusescope
