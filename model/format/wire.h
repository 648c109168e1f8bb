#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

// Protobuf's parser and serializer copy every byte, and stop at 2 GB. These keep the weights away from both.

namespace fusescope::format {

/// A serialized ModelProto less the data of its large tensors. Each of those gets a `segment` that gives the data's
/// place in `model` instead. Absent if the bytes are not a message, or are cut short.
std::optional<std::string> withoutLargeTensors(std::string_view model);

/// Throws if a serialized ModelProto has more nodes, or deeper bodies, than model/format/limits.h allows. It reads no
/// tensor, and stops at the first excess or damage.
void requireWithinLimits(std::string_view model);

/// What goes before the `length` bytes of a nested message or a string.
std::string fieldHeader(int field, std::uint64_t length);

}  // namespace fusescope::format
