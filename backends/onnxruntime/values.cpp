#include "backends/onnxruntime/values.h"

#include <algorithm>

#include "model/error.h"
#include "model/onnx_file.h"
#include "model/system/temporary_folder.h"

namespace fusescope::ort {
namespace {

Owner<OrtValue> stringValue(const Tensor& tensor) {
  auto value = create(api().ReleaseValue, api().CreateTensorAsOrtValue, allocator(), tensor.extents().data(),
                      tensor.extents().size(), ONNX_TENSOR_ELEMENT_DATA_TYPE_STRING);
  const std::vector<std::string> strings = tensor.toStrings();
  for (std::size_t place = 0; place < strings.size(); ++place) {
    const std::string& text = strings[place];
    std::ranges::copy(text, ask<char*>(api().GetResizedStringTensorElementBuffer, value.get(), place, text.size()));
  }
  return value;
}

Owner<OrtValue> numberValue(const Tensor& tensor) {
  static std::byte nothing{};  // even a tensor without elements needs an address
  const auto memory = create(api().ReleaseMemoryInfo, api().CreateCpuMemoryInfo, OrtArenaAllocator, OrtMemTypeDefault);
  const std::span<const std::byte> bytes = tensor.bytes();
  void* elements = bytes.empty() ? &nothing : const_cast<std::byte*>(bytes.data());  // inputs are only read
  return create(api().ReleaseValue, api().CreateTensorWithDataAsOrtValue, memory.get(), elements, bytes.size(),
                tensor.extents().data(), tensor.extents().size(),
                static_cast<ONNXTensorElementDataType>(tensor.type()));
}

/// The API makes no sequence without items, but a model does.
Owner<OrtValue> emptySequence(ElementType type) {
  const int number = std::to_underlying(type == ElementType::Unknown ? ElementType::Float32 : type);
  const TemporaryFolder folder;
  const std::filesystem::path file = folder / "empty.onnx";
  writeModel(
      parseModel(formatted(
          R"(<ir_version: 8, opset_import: ["": 13]> g () => (s) {{ s = SequenceEmpty<dtype = {}>() }})", number)),
      file);
  const auto settings = create(api().ReleaseSessionOptions, api().CreateSessionOptions);
  check(api().SetIntraOpNumThreads(settings.get(), 1));
  const auto session = create(api().ReleaseSession, api().CreateSession, environment(), file.c_str(), settings.get());
  const char* name = "s";
  return create(api().ReleaseValue, api().Run, session.get(), nullptr, nullptr, nullptr, 0, &name, 1);
}

Owner<OrtValue> collection(const Tensor& tensor, ONNXType kind) {
  std::vector<Owner<OrtValue>> items;
  std::vector<const OrtValue*> pointers;
  for (const Tensor& item : tensor.items()) pointers.push_back(items.emplace_back(valueOf(item)).get());
  if (std::ranges::contains(pointers, nullptr)) throw badInput("ONNX Runtime takes no sequence of optionals");
  return create(api().ReleaseValue, api().CreateValue, pointers.data(), pointers.size(), kind);
}

Tensor stringsOf(const OrtValue* value, Extents extents) {
  std::string text(ask<std::size_t>(api().GetStringTensorDataLength, value), '\0');
  std::vector<std::size_t> starts(elementCount(extents));
  if (!starts.empty())
    check(api().GetStringTensorContent(value, text.data(), text.size(), starts.data(), starts.size()));
  starts.push_back(text.size());
  std::vector<std::string> strings;
  for (std::size_t i = 0; i + 1 < starts.size(); ++i)
    strings.push_back(text.substr(starts[i], starts[i + 1] - starts[i]));
  return Tensor::ofStrings(std::move(extents), strings);
}

ElementType elementOf(const OrtTensorTypeAndShapeInfo* info) {
  return static_cast<ElementType>(ask<ONNXTensorElementDataType>(api().GetTensorElementType, info));
}

Tensor plainTensor(const OrtValue* value) {
  const auto info = create(api().ReleaseTensorTypeAndShapeInfo, api().GetTensorTypeAndShape, value);
  Extents extents(ask<std::size_t>(api().GetDimensionsCount, info.get()));
  check(api().GetDimensions(info.get(), extents.data(), extents.size()));
  const ElementType type = elementOf(info.get());
  if (type == ElementType::String) return stringsOf(value, std::move(extents));
  const void* elements = ask<void*>(api().GetTensorMutableData, const_cast<OrtValue*>(value));
  return Tensor::filled(type, std::move(extents), [&](std::span<std::byte> bytes) {
    std::copy_n(static_cast<const std::byte*>(elements), bytes.size(), bytes.begin());
  });
}

/// Through every container.
ElementType innermostOf(const OrtTypeInfo* type) {
  const auto inside = [](auto function, auto* container) {
    return innermostOf(create(api().ReleaseTypeInfo, function, container).get());
  };
  switch (ask<ONNXType>(api().GetOnnxTypeFromTypeInfo, type)) {
    case ONNX_TYPE_TENSOR:
      return elementOf(ask<const OrtTensorTypeAndShapeInfo*>(api().CastTypeInfoToTensorInfo, type));
    case ONNX_TYPE_SEQUENCE:
      return inside(api().GetSequenceElementType,
                    ask<const OrtSequenceTypeInfo*>(api().CastTypeInfoToSequenceTypeInfo, type));
    case ONNX_TYPE_MAP:
      return inside(api().GetMapValueType, ask<const OrtMapTypeInfo*>(api().CastTypeInfoToMapTypeInfo, type));
    case ONNX_TYPE_OPTIONAL:
      return inside(api().GetOptionalContainedTypeInfo,
                    ask<const OrtOptionalTypeInfo*>(api().CastTypeInfoToOptionalTypeInfo, type));
    default: return ElementType::Unknown;
  }
}

Tensor contentsOf(const OrtValue* value, ElementType innermost) {
  const auto kind = ask<ONNXType>(api().GetValueType, value);
  if (kind == ONNX_TYPE_TENSOR) return plainTensor(value);
  if (kind != ONNX_TYPE_SEQUENCE && kind != ONNX_TYPE_MAP) {
    throw badInput("ONNX Runtime gave a sparse or opaque value, which we cannot hold");
  }
  std::vector<Tensor> items(ask<std::size_t>(api().GetValueCount, value));  // of a map: its keys and its values
  for (int place = 0; place < std::ssize(items); ++place) {
    items[place] = contentsOf(create(api().ReleaseValue, api().GetValue, value, place, allocator()).get(), innermost);
  }
  return Tensor::holding(kind == ONNX_TYPE_MAP ? Container::Map : Container::Sequence, innermost, std::move(items));
}

}  // namespace

Owner<OrtValue> valueOf(const Tensor& tensor) {
  if (!tensor.container()) return tensor.type() == ElementType::String ? stringValue(tensor) : numberValue(tensor);
  if (tensor.container() == Container::Map) return collection(tensor, ONNX_TYPE_MAP);
  if (tensor.container() == Container::Sequence) {
    return tensor.items().empty() ? emptySequence(tensor.type()) : collection(tensor, ONNX_TYPE_SEQUENCE);
  }
  return tensor.items().empty() ? Owner<OrtValue>(nullptr, api().ReleaseValue) : valueOf(tensor.items()[0]);
}

Tensor tensorOf(const OrtValue* value, const OrtTypeInfo* type) {
  const ElementType innermost = innermostOf(type);
  if (ask<ONNXType>(api().GetOnnxTypeFromTypeInfo, type) != ONNX_TYPE_OPTIONAL) return contentsOf(value, innermost);
  std::vector<Tensor> held;
  if (value && ask<int>(api().HasValue, value) != 0) held.push_back(contentsOf(value, innermost));
  return Tensor::holding(Container::Optional, innermost, std::move(held));
}

}  // namespace fusescope::ort
