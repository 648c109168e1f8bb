#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "model/element_type.h"

namespace fusescope {

/// A concrete shape; empty for a scalar.
using Extents = std::vector<std::int64_t>;

std::int64_t elementCount(const Extents& extents);
/// The distance in elements between neighbours along each axis of a dense row-major tensor.
Extents rowMajorStrides(const Extents& extents);
/// "[1, 3, 224, 224]"
std::string toString(const Extents& extents);

/// What ONNX can put tensors in.
enum class Container : std::uint8_t {
  Sequence,
  Optional,  ///< of one item, or none
  Map,       ///< of two items: the keys and their values, as tensors of one axis
};

/// An immutable, dense, row-major array. Copies share their elements, which may lie in a mapped file or be
/// computed when they are first read. Safe to read from several threads.
///
/// A Container of tensors travels as a Tensor too. It has items, and no elements to read.
class Tensor {
 public:
  Tensor() = default;

  /// Allocates zeroed elements and lets `fill` write them.
  static Tensor filled(ElementType type, Extents extents, const std::function<void(std::span<std::byte>)>& fill);
  /// Elements that `owner` keeps alive, such as a part of a mapped file.
  static Tensor borrowed(ElementType type, Extents extents, std::span<const std::byte> bytes,
                         std::shared_ptr<const void> owner);
  /// Calls `compute` when the elements are first read, and then lets go of it. If it throws, so does the read.
  static Tensor lazy(ElementType type, Extents extents, std::function<Tensor()> compute);
  static Tensor ofFloats(Extents extents, std::span<const float> values);
  static Tensor ofIntegers(Extents extents, std::span<const std::int64_t> values);
  static Tensor ofStrings(Extents extents, std::span<const std::string> values);
  /// `type` is that of the innermost elements. The extents are the number of items.
  static Tensor holding(Container container, ElementType type, std::vector<Tensor> items);

  [[nodiscard]] ElementType type() const { return m_type; }
  [[nodiscard]] const Extents& extents() const { return m_extents; }
  [[nodiscard]] std::int64_t size() const { return elementCount(m_extents); }
  [[nodiscard]] std::int64_t byteSize() const { return fusescope::byteSize(m_type, size()); }
  /// The same elements under other extents. Reads nothing.
  [[nodiscard]] Tensor reshaped(Extents extents) const;

  /// The same for tensors that share their elements, for as long as one of them lives. Reads nothing.
  [[nodiscard]] const void* identity() const { return m_storage.get(); }

  /// The elements, aligned for their type. Throws if they are in a file that is missing.
  /// Strings are laid end to end, each after its length as a uint32.
  [[nodiscard]] std::span<const std::byte> bytes() const;
  template <class T>
  [[nodiscard]] std::span<const T> as() const {
    const auto raw = bytes();
    return {reinterpret_cast<const T*>(raw.data()), raw.size() / sizeof(T)};
  }
  /// The elements of any numeric type, converted.
  [[nodiscard]] std::vector<double> toDoubles() const;
  [[nodiscard]] std::vector<std::int64_t> toIntegers() const;
  [[nodiscard]] std::vector<std::string> toStrings() const;

  /// Absent for a plain tensor.
  [[nodiscard]] std::optional<Container> container() const { return m_container; }
  [[nodiscard]] std::span<const Tensor> items() const;
  /// "float32[1, 3]", or "a sequence of 2 float32 items"
  [[nodiscard]] std::string describe() const;

 private:
  class Storage;

  ElementType m_type = ElementType::Unknown;
  std::optional<Container> m_container;
  Extents m_extents;

  std::shared_ptr<Storage> m_storage;
};

/// While one lives, a lazy tensor that its thread reads is not kept, unless it was slow to compute: the elements go
/// with it. For weights that are read once to be packed, and would otherwise take their memory twice.
class PassingReads {
 public:
  PassingReads();
  ~PassingReads();
  PassingReads(const PassingReads&) = delete;
  PassingReads& operator=(const PassingReads&) = delete;
};

}  // namespace fusescope
