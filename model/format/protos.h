#pragma once

// Conversions to and from ONNX's messages, for the files of this folder alone.

#include <onnx/onnx_pb.h>

#include "model/graph.h"

namespace fusescope::format {

ElementType elementTypeOf(std::int32_t onnxType);
/// The standard domain has two spellings, and ours is the empty one.
std::string domainOf(const std::string& written);
/// Of an error from ONNX's library, whose other lines repeat the node.
std::string firstLineOf(const std::exception& error);
/// Throws if one is negative, or if no file could hold so many elements.
Extents extentsOf(const onnx::TensorProto& proto);
/// A copy of the elements that the message itself holds. Throws if there are too few or too many.
Tensor tensorOf(const onnx::TensorProto& proto);

/// Sets the type and the extents.
void describe(const Tensor& tensor, onnx::TensorProto& proto);
/// Sets the elements too.
void store(const Tensor& tensor, onnx::TensorProto& proto);

/// Of a container, it has neither the shapes inside nor a map's keys. Unknown for a sparse tensor.
TensorType typeOf(const onnx::TypeProto& proto);
/// Sets what `type` knows, and leaves the rest.
void store(const TensorType& type, onnx::TypeProto& proto);

/// For any attribute but a graph. A tensor's elements must be in the message.
AttributeValue attributeOf(const onnx::AttributeProto& proto);

/// The function's body for one call, which is given both as a message and as a node. It is not inferred yet.
GraphPtr bodyOfCall(const onnx::FunctionProto& function, const onnx::NodeProto& call, const Node& node);

/// Whether a message of the node's is written with its bodies and its tensors' elements, or with their outlines alone.
enum class Detail : std::uint8_t { Whole, Outline };
void store(const Graph& graph, const Node& node, onnx::NodeProto& proto, Detail detail);

}  // namespace fusescope::format
