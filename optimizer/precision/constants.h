#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "model/graph.h"

// Constants on their way to another type of floats. Most only round. A huge one that stands for infinity, as in an
// attention mask, and a tiny one that keeps a divisor from zero must keep doing that.

namespace fusescope::retyping {

/// What a node uses a constant for.
enum class ConstantUse : std::uint8_t {
  Number,  ///< it only rounds
  Factor,  ///< it may be a mask
  Term,    ///< it may be a mask or an epsilon
  Limit,   ///< it may be no limit at all, or an epsilon
};
ConstantUse constantUseOf(const Node& node);

/// The constant in that type. A large one is converted when it is read.
Tensor convertedConstant(const Tensor& constant, ElementType type, ConstantUse use);

/// False only if that use of it is sure to give the same elements as plain rounding.
bool mayNeedFitting(const Tensor& constant, ElementType type, ConstantUse use);

/// What becomes of a constant that does not simply round.
struct ConstantTrouble {
  bool isFatal = false;  ///< the node cannot have that type
  std::string remark;    ///< "its constant -3.4e+38 becomes -32752, as fp16 cannot hold it"
};
/// Reads no large constant.
std::optional<ConstantTrouble> troubleWith(const Tensor& constant, ElementType type, ConstantUse use);

}  // namespace fusescope::retyping
