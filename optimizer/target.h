#pragma once

#include <cstdint>

namespace fusescope {

/// What planning needs to know of the machine that will run the model.
struct Target {
  int vectorLanes = 8;  ///< float32 elements in a vector register
  int vectorRegisters = 16;
  std::int64_t l1Bytes = 32 << 10;
  std::int64_t l2Bytes = 512 << 10;
  int threads = 1;

  /// The instructions that multiply bytes and add the products.
  enum class ByteProducts : std::uint8_t {
    None,
    Pairs,             ///< AVX2: by way of 16 bits
    UnsignedBySigned,  ///< VNNI
    SignedBySigned,    ///< NEON's dot products
  };
  ByteProducts byteProducts = ByteProducts::None;
  bool hasBf16Products = false;

  /// This machine, with `threads` threads; 0 means one for each core that the process may use.
  static Target host(int threads = 0);

  bool operator==(const Target&) const = default;
};

}  // namespace fusescope
