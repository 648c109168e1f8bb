#include "profiler/tensor_output.h"

#include "model/error.h"
#include "model/numeric.h"
#include "model/paths.h"
#include "model/system/files.h"
#include "model/value_file.h"
#include "profiler/tensor_image.h"

namespace fusescope {

std::vector<NamedTensor> plainTensorsOf(const NamedTensor& named) {
  const std::optional<Container> container = named.tensor.container();
  if (!container) return {named};
  std::vector<NamedTensor> plain;
  for (std::size_t place = 0; const Tensor& item : named.tensor.items()) {
    const std::string suffix = container == Container::Sequence ? formatted("[{}]", place)
                               : container == Container::Map    ? (place == 0 ? " keys" : " values")
                                                                : "";
    plain.append_range(plainTensorsOf({named.name + suffix, item}));
    ++place;
  }
  return plain;
}

std::string elementText(const Tensor& tensor, std::int64_t index) {
  const ElementType type = tensor.type();
  const std::byte* elements = tensor.bytes().data();
  if (isAnyFloat(type)) return formatted("{:.6g}", realAt(type, elements, index));
  const std::int64_t integer = integerAt(type, elements, index);
  if (type == ElementType::Bool) return integer == 0 ? "false" : "true";
  return type == ElementType::UInt64 ? std::to_string(static_cast<std::uint64_t>(integer)) : std::to_string(integer);
}

std::string indexText(const Extents& extents, std::int64_t place) {
  Extents index = rowMajorStrides(extents);
  for (std::int64_t& axis : index) axis = axis == 0 ? 0 : std::exchange(place, place % axis) / axis;
  return toString(index);
}

std::string leadingElements(const Tensor& tensor, std::int64_t count) {
  if (tensor.container()) return {};
  std::vector<std::string> texts;
  if (tensor.type() == ElementType::String) {
    for (const std::string& text : tensor.toStrings() | std::views::take(count)) texts.push_back('"' + text + '"');
  }
  for (std::int64_t index = 0; isNumeric(tensor.type()) && index < std::min(count, tensor.size()); ++index) {
    texts.push_back(elementText(tensor, index));
  }
  if (tensor.size() > std::ssize(texts)) texts.emplace_back("…");
  return joined(texts, ", ", std::identity());
}

void saveTensor(const NamedTensor& named, const std::filesystem::path& file, std::string_view format) {
  const Tensor& tensor = named.tensor;
  const std::string extension = extensionOf(file);
  if (extension == ".npy") {
    writeNpy(tensor, file);
  } else if (extension == ".pb") {
    writeValueProto(tensor, named.name, file);
  } else if (extension == ".bin") {
    if (tensor.container() || tensor.type() == ElementType::String) {
      throw badInput("'{}' is {}, which raw data cannot hold", named.name, tensor.describe());
    }
    writeFile(file, asText(tensor.bytes()));
  } else if (extension == ".png") {
    const std::optional<TensorImage> image = TensorImage::of(tensor, format);
    if (!image) throw badInput("'{}' is {}, which makes no image", named.name, tensor.describe());
    writePng(image->paint(), file);
  } else {
    throw badInput("'{}': a tensor's file must end in .npy, .pb, .bin or .png", file.string());
  }
}

}  // namespace fusescope
