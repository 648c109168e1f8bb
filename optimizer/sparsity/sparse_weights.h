#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "model/graph.h"

namespace fusescope {

/// The weights of a convolution or a product, with at least two zeros in every four consecutive input channels.
struct SparseWeight {
  std::string name;
  ValueId value = none;
  int axis = 0;                 ///< of the input channels
  std::vector<NodeId> readers;  ///< the convolutions and products
  std::vector<NodePath> nodes;  ///< the original nodes whose work those do
  std::int64_t denseBytes = 0;
  std::int64_t packedBytes = 0;
};

/// Those of the main graph, which a node may read through a Cast or a DequantizeLinear. Each weight is read as far as
/// its first group of four that is not so.
std::vector<SparseWeight> findSparseWeights(const Model& model);

/// How many of these channels have their places in one byte: two groups of four, if that leaves none over.
constexpr std::int64_t channelsInAByte(std::int64_t channels) { return channels % 8 == 0 ? 8 : 4; }

/// Two of every four elements along the axis, and where they were.
struct PackedWeight {
  Tensor values;
  /// Four bits for each group, with the earlier of a byte's groups low. The low two bits are the first
  /// value's place, from 0 to 2, and the high two are the second's, counted from 1.
  Tensor places;
};

/// Both tensors are computed when they are read.
PackedWeight packed(const Tensor& weight, int axis);

}  // namespace fusescope
