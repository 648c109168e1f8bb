#pragma once

#include <filesystem>
#include <string_view>

#include "model/graph.h"
#include "model/tensor_file.h"

// A model's inputs and outputs in .pb files. Such a file does not say which message it holds, so the value's type
// chooses among TensorProto, SequenceProto, OptionalProto and MapProto.

namespace fusescope {

NamedTensor readValueProto(const std::filesystem::path& file, const TensorType& type);
void writeValueProto(const Tensor& tensor, std::string_view name, const std::filesystem::path& file);

/// The shape that the model's file states for the tensors in a sequence or an optional.
std::optional<Shape> statedItemShape(const Value& value);

/// A run may give the content where an optional is declared. This wraps it again, for its file to be read by that type.
Tensor asDeclared(const Tensor& tensor, const TensorType& type);

}  // namespace fusescope
