// Tensors, sequences, optionals and maps in .pb files.

// clang-format off: the second needs what the first defines
#include <onnx/onnx_pb.h>
#include <onnx/onnx-data.pb.h>
// clang-format on

#include "model/format/protos.h"
#include "model/numeric.h"
#include "model/system/files.h"
#include "model/value_file.h"

namespace fusescope {
namespace format {
namespace {

/// `element` is the type of the innermost elements, for a container that has none to go by.
Tensor containerOf(const onnx::SequenceProto& proto, ElementType element);
Tensor containerOf(const onnx::OptionalProto& proto, ElementType element);
Tensor containerOf(const onnx::MapProto& proto, ElementType element);

Tensor holdingItems(Container container, ElementType element, std::vector<Tensor> items) {
  const ElementType type = items.empty() ? element : items.back().type();
  return Tensor::holding(container, type, std::move(items));
}

Tensor containerOf(const onnx::SequenceProto& proto, ElementType element) {
  if (proto.sparse_tensor_values_size() > 0) throw badInput("sparse tensors are not supported");
  std::vector<Tensor> items;
  for (const auto& item : proto.tensor_values()) items.push_back(tensorOf(item));
  for (const auto& item : proto.sequence_values()) items.push_back(containerOf(item, element));
  for (const auto& item : proto.map_values()) items.push_back(containerOf(item, element));
  for (const auto& item : proto.optional_values()) items.push_back(containerOf(item, element));
  return holdingItems(Container::Sequence, element, std::move(items));
}

Tensor containerOf(const onnx::OptionalProto& proto, ElementType element) {
  if (proto.has_sparse_tensor_value()) throw badInput("sparse tensors are not supported");
  std::vector<Tensor> items;
  if (proto.has_tensor_value()) items = {tensorOf(proto.tensor_value())};
  if (proto.has_sequence_value()) items = {containerOf(proto.sequence_value(), element)};
  if (proto.has_map_value()) items = {containerOf(proto.map_value(), element)};
  if (proto.has_optional_value()) items = {containerOf(proto.optional_value(), element)};
  return holdingItems(Container::Optional, element, std::move(items));
}

Tensor containerOf(const onnx::MapProto& proto, ElementType element) {
  const ElementType keyType = elementTypeOf(proto.key_type());
  const Tensor keys = keyType == ElementType::String
                          ? Tensor::ofStrings({proto.string_keys_size()},
                                              std::vector<std::string>(std::from_range, proto.string_keys()))
                          : tensorOfIntegers(keyType, {proto.keys_size()}, Extents(std::from_range, proto.keys()));
  const Tensor scalars = containerOf(proto.values(), element);
  if (scalars.size() != keys.size()) throw badInput("it has {} keys and {} values", keys.size(), scalars.size());
  const auto bytes = std::make_shared<std::string>();
  for (const Tensor& scalar : scalars.items()) {
    if (scalar.size() != 1 || scalar.type() != scalars.type())
      throw badInput("a map's values must be single elements of one type");
    bytes->append(asText(scalar.bytes()));
  }
  return holdingItems(Container::Map, element,
                      {keys, Tensor::borrowed(scalars.type(), keys.extents(), asBytes(*bytes), bytes)});
}

void storeContainer(const Tensor& sequence, onnx::SequenceProto& proto);
void storeContainer(const Tensor& optional, onnx::OptionalProto& proto);

void storeContainer(const Tensor& map, onnx::MapProto& proto) {
  const Tensor& keys = map.items()[0];
  const Tensor& values = map.items()[1];
  proto.set_key_type(std::to_underlying(keys.type()));
  if (keys.type() == ElementType::String) {
    for (const std::string& key : keys.toStrings()) proto.add_string_keys(key);
  } else {
    for (const std::int64_t key : keys.toIntegers()) proto.add_keys(key);
  }
  const bool isText = values.type() == ElementType::String;
  const std::vector<std::string> texts = isText ? values.toStrings() : std::vector<std::string>();
  const std::int64_t size = byteSize(values.type());
  std::vector<Tensor> scalars(values.size());
  for (std::int64_t i = 0; i < values.size(); ++i) {
    scalars[i] = isText ? Tensor::ofStrings({}, {&texts[i], 1})
                        : Tensor::borrowed(values.type(), {}, values.bytes().subspan(i * size, size), nullptr);
  }
  storeContainer(Tensor::holding(Container::Sequence, values.type(), std::move(scalars)), *proto.mutable_values());
}

/// Both messages number the kinds of item alike.
int kindOf(const Tensor& item) {
  if (item.container() == Container::Sequence) return onnx::SequenceProto::SEQUENCE;
  if (item.container() == Container::Optional) return onnx::SequenceProto::OPTIONAL;
  return item.container() ? onnx::SequenceProto::MAP : onnx::SequenceProto::TENSOR;
}

void storeContainer(const Tensor& sequence, onnx::SequenceProto& proto) {
  proto.set_elem_type(onnx::SequenceProto::TENSOR);
  for (const Tensor& item : sequence.items()) {
    proto.set_elem_type(kindOf(item));
    if (!item.container()) store(item, *proto.add_tensor_values());
    if (item.container() == Container::Sequence) storeContainer(item, *proto.add_sequence_values());
    if (item.container() == Container::Optional) storeContainer(item, *proto.add_optional_values());
    if (item.container() == Container::Map) storeContainer(item, *proto.add_map_values());
  }
}

void storeContainer(const Tensor& optional, onnx::OptionalProto& proto) {
  proto.set_elem_type(onnx::OptionalProto::UNDEFINED);
  for (const Tensor& item : optional.items()) {
    proto.set_elem_type(kindOf(item));
    if (!item.container()) store(item, *proto.mutable_tensor_value());
    if (item.container() == Container::Sequence) storeContainer(item, *proto.mutable_sequence_value());
    if (item.container() == Container::Optional) storeContainer(item, *proto.mutable_optional_value());
    if (item.container() == Container::Map) storeContainer(item, *proto.mutable_map_value());
  }
}

template <class Message>
NamedTensor readContainer(const std::filesystem::path& file, const TensorType& type) {
  const MappedFile mapped(file);
  try {
    Message proto;
    // Another kind of message parses too, into fields that this one does not have.
    if (!proto.ParseFromString(mapped.text()) || !proto.unknown_fields().empty())
      throw badInput("it is damaged, or is another kind of file");
    return {proto.name(), containerOf(proto, type.element)};
  } catch (const Error& error) {
    throw badInput("cannot read '{}' as {}: {}", file.string(), type.toString(), error.what());
  }
}

template <class Message>
void writeNamed(Message& proto, std::string_view name, const std::filesystem::path& file) {
  if (!name.empty()) proto.set_name(name);
  if (!std::in_range<int>(proto.ByteSizeLong()))
    throw badInput("cannot write '{}': a .pb file holds at most 2 GB", file.string());
  writeFile(file, proto.SerializeAsString());
}

template <class Message>
void writeContainer(const Tensor& container, std::string_view name, const std::filesystem::path& file) {
  Message proto;
  storeContainer(container, proto);
  writeNamed(proto, name, file);
}

}  // namespace
}  // namespace format

NamedTensor readTensorProto(const std::filesystem::path& file) {
  const MappedFile mapped(file);
  try {
    onnx::TensorProto proto;
    if (!proto.ParseFromString(mapped.text())) throw badInput("it is damaged, or is another kind of file");
    if (proto.data_location() == onnx::TensorProto::EXTERNAL) throw badInput("its elements are in another file");
    return {proto.name(), format::tensorOf(proto)};
  } catch (const Error& error) {
    throw badInput("'{}' is not an ONNX tensor: {}", file.string(), error.what());
  }
}

void writeTensorProto(const Tensor& tensor, std::string_view name, const std::filesystem::path& file) {
  onnx::TensorProto proto;
  format::store(tensor, proto);
  format::writeNamed(proto, name, file);
}

NamedTensor readValueProto(const std::filesystem::path& file, const TensorType& type) {
  if (type.containers.empty()) return readTensorProto(file);
  if (type.containers.front() == Container::Sequence) return format::readContainer<onnx::SequenceProto>(file, type);
  if (type.containers.front() == Container::Optional) return format::readContainer<onnx::OptionalProto>(file, type);
  return format::readContainer<onnx::MapProto>(file, type);
}

Tensor asDeclared(const Tensor& tensor, const TensorType& type) {
  const bool isOptional = !type.containers.empty() && type.containers.front() == Container::Optional;
  if (!isOptional || tensor.container() == Container::Optional) return tensor;
  return Tensor::holding(Container::Optional, tensor.type(), {tensor});
}

std::optional<Shape> statedItemShape(const Value& value) {
  onnx::GraphProto rest;
  if (!rest.ParseFromString(value.unparsed.bytes) || rest.value_info().empty()) return {};
  const onnx::TypeProto* type = &rest.value_info(0).type();
  while (type->has_sequence_type() || type->has_optional_type()) {
    type = type->has_sequence_type() ? &type->sequence_type().elem_type() : &type->optional_type().elem_type();
  }
  return format::typeOf(*type).shape;
}

void writeValueProto(const Tensor& tensor, std::string_view name, const std::filesystem::path& file) {
  if (tensor.container() == Container::Optional) {
    format::writeContainer<onnx::OptionalProto>(tensor, name, file);
  } else if (tensor.container() == Container::Sequence) {
    format::writeContainer<onnx::SequenceProto>(tensor, name, file);
  } else if (tensor.container() == Container::Map) {
    format::writeContainer<onnx::MapProto>(tensor, name, file);
  } else {
    writeTensorProto(tensor, name, file);
  }
}

}  // namespace fusescope
