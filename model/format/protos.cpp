#include "model/format/protos.h"

#include <algorithm>
#include <array>
#include <cstring>

#include "model/format/type_attribute.h"
#include "model/system/files.h"

namespace fusescope::format {
namespace {

/// The low `width` bytes of each number.
template <class Numbers>
std::string packed(const Numbers& numbers, std::size_t width = sizeof(typename Numbers::value_type)) {
  width = std::min(width, sizeof(typename Numbers::value_type));
  std::string bytes;
  bytes.reserve(numbers.size() * width);
  for (const auto& number : numbers) bytes.append(reinterpret_cast<const char*>(&number), width);
  return bytes;
}

std::string elementsOf(const onnx::TensorProto& proto, ElementType type) {
  if (type == ElementType::String) {
    std::string bytes;
    for (const std::string& text : proto.string_data()) {
      bytes += packed(std::array{static_cast<std::uint32_t>(text.size())}) + text;
    }
    return bytes;
  }
  if (!proto.raw_data().empty()) return proto.raw_data();
  if (proto.float_data_size() > 0) return packed(proto.float_data());
  if (proto.double_data_size() > 0) return packed(proto.double_data());
  if (proto.int64_data_size() > 0) return packed(proto.int64_data());
  if (proto.uint64_data_size() > 0) return packed(proto.uint64_data(), byteSize(type));
  return packed(proto.int32_data(), byteSize(type));
}

/// Exporters also say "no particular size" with a name that many unrelated dimensions share.
Dim dimOf(const onnx::TensorShapeProto::Dimension& proto) {
  static constexpr auto anonymous = std::to_array<std::string_view>({"", "?", "*", "-1", "None", "dynamic"});
  if (proto.has_dim_value()) return proto.dim_value() < 0 ? Dim() : Dim(proto.dim_value());
  return std::ranges::contains(anonymous, proto.dim_param()) ? Dim() : Dim::symbol(proto.dim_param());
}

}  // namespace

ElementType elementTypeOf(std::int32_t onnxType) {
  return std::in_range<std::uint8_t>(onnxType) ? static_cast<ElementType>(onnxType) : ElementType::Unknown;
}

std::string domainOf(const std::string& written) { return written == "ai.onnx" ? "" : written; }

std::string firstLineOf(const std::exception& error) {
  const std::string_view message = error.what();
  return std::string(message.substr(0, message.find('\n')));
}

Extents extentsOf(const onnx::TensorProto& proto) {
  constexpr std::int64_t mostElements = std::int64_t{1} << 48U;
  const Extents extents(std::from_range, proto.dims());
  if (std::ranges::any_of(extents, [](auto extent) { return extent < 0; }) || elementCount(extents) > mostElements) {
    throw badInput("tensor '{}' has the impossible shape {}", proto.name(), toString(extents));
  }
  return extents;
}

Tensor tensorOf(const onnx::TensorProto& proto) {
  const ElementType type = elementTypeOf(proto.data_type());
  if (type == ElementType::Unknown) throw badInput("it has no element type");
  const auto bytes = std::make_shared<const std::string>(elementsOf(proto, type));
  return Tensor::borrowed(type, extentsOf(proto), asBytes(*bytes), bytes);
}

void describe(const Tensor& tensor, onnx::TensorProto& proto) {
  proto.set_data_type(std::to_underlying(tensor.type()));
  proto.mutable_dims()->Assign(tensor.extents().begin(), tensor.extents().end());
}

void store(const Tensor& tensor, onnx::TensorProto& proto) {
  describe(tensor, proto);
  std::string_view bytes = asText(tensor.bytes());
  if (tensor.type() != ElementType::String) {
    proto.set_raw_data(bytes);
    return;
  }
  for (std::uint32_t length = 0; bytes.size() >= sizeof(length); bytes.remove_prefix(sizeof(length) + length)) {
    std::memcpy(&length, bytes.data(), sizeof(length));
    proto.add_string_data(bytes.substr(sizeof(length), length));
  }
}

TensorType typeOf(const onnx::TypeProto& proto) {
  if (proto.has_sequence_type()) return typeOf(proto.sequence_type().elem_type()).within(Container::Sequence);
  if (proto.has_optional_type()) return typeOf(proto.optional_type().elem_type()).within(Container::Optional);
  if (proto.has_map_type()) return typeOf(proto.map_type().value_type()).within(Container::Map);
  TensorType type{.element = elementTypeOf(proto.tensor_type().elem_type())};
  if (!proto.tensor_type().has_shape()) return type;
  Shape& shape = type.shape.emplace();
  for (const auto& dim : proto.tensor_type().shape().dim()) shape.push_back(dimOf(dim));
  return type;
}

TensorType typeInAttribute(const Unparsed& attribute) {
  onnx::AttributeProto proto;
  return proto.ParseFromString(attribute.bytes) ? typeOf(proto.tp()) : TensorType();
}

void store(const TensorType& type, onnx::TypeProto& proto) {
  if (!type.containers.empty()) {
    const Container outermost = type.containers.front();
    store({type.element, std::nullopt, {type.containers.begin() + 1, type.containers.end()}},
          outermost == Container::Sequence   ? *proto.mutable_sequence_type()->mutable_elem_type()
          : outermost == Container::Optional ? *proto.mutable_optional_type()->mutable_elem_type()
                                             : *proto.mutable_map_type()->mutable_value_type());
    return;
  }
  if (type.element != ElementType::Unknown)
    proto.mutable_tensor_type()->set_elem_type(std::to_underlying(type.element));
  if (!type.shape) return;
  auto& shape = *proto.mutable_tensor_type()->mutable_shape();
  if (shape.dim_size() != std::ssize(*type.shape)) shape.clear_dim();
  for (int axis = 0; axis < std::ssize(*type.shape); ++axis) {
    auto& stored = axis < shape.dim_size() ? *shape.mutable_dim(axis) : *shape.add_dim();
    const Dim& dim = (*type.shape)[axis];
    if (const auto number = dim.number()) {
      stored.set_dim_value(*number);
    } else if (dim.isKnown()) {
      stored.set_dim_param(dim.toString());
    } else if (dimOf(stored).isKnown()) {
      stored.clear_value();
    }
  }
}

AttributeValue attributeOf(const onnx::AttributeProto& proto) {
  switch (proto.type()) {
    case onnx::AttributeProto::INT: return proto.i();
    case onnx::AttributeProto::FLOAT: return proto.f();
    case onnx::AttributeProto::STRING: return proto.s();
    case onnx::AttributeProto::TENSOR: return tensorOf(proto.t());
    case onnx::AttributeProto::INTS: return std::vector(std::from_range, proto.ints());
    case onnx::AttributeProto::FLOATS: return std::vector(std::from_range, proto.floats());
    case onnx::AttributeProto::STRINGS: return std::vector(std::from_range, proto.strings());
    default: return Unparsed{proto.SerializeAsString()};
  }
}

}  // namespace fusescope::format
