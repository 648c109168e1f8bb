// NumPy's .npy format, and the ZIP archives of them that it calls .npz.

#include "model/format/numpy.h"

#include <algorithm>
#include <array>
#include <bit>
#include <charconv>
#include <cstring>

#include "model/error.h"
#include "model/format/byte_fields.h"
#include "model/format/zip.h"
#include "model/numeric.h"
#include "model/system/files.h"

namespace fusescope {
namespace {

using format::numberAt;
using format::partOf;

constexpr std::string_view npyMagic = "\x93NUMPY";

constexpr auto npyTypes = std::to_array<std::pair<std::string_view, ElementType>>({
    {"f2", ElementType::Float16},
    {"f4", ElementType::Float32},
    {"f8", ElementType::Float64},
    {"b1", ElementType::Bool},
    {"i1", ElementType::Int8},
    {"i2", ElementType::Int16},
    {"i4", ElementType::Int32},
    {"i8", ElementType::Int64},
    {"u1", ElementType::UInt8},
    {"u2", ElementType::UInt16},
    {"u4", ElementType::UInt32},
    {"u8", ElementType::UInt64},
});

/// The header is a Python dictionary: {'descr': '<f4', 'fortran_order': False, 'shape': (2, 3), }
std::string_view headerEntry(std::string_view header, std::string_view key) {
  const std::size_t start = header.find_first_not_of(": ", header.find(':', header.find(key)));
  if (start == std::string_view::npos) throw badInput("its header has no '{}'", key);
  return header.substr(start);
}

Extents npyExtents(std::string_view header) {
  std::string_view text = headerEntry(header, "shape");
  text = text.substr(0, text.find(')'));
  Extents extents;
  for (std::size_t at = 0; (at = text.find_first_not_of("(, L", at)) != std::string_view::npos;) {
    const auto [end, failure] = std::from_chars(text.data() + at, text.data() + text.size(), extents.emplace_back());
    if (failure != std::errc() || extents.back() < 0) throw badInput("its shape is not a list of sizes");
    at = end - text.data();
  }
  return extents;
}

/// Where the element at a row-major position lies in Fortran order.
std::int64_t columnMajorPosition(std::int64_t position, const Extents& extents) {
  std::int64_t result = 0;
  for (auto extent = extents.rbegin(); extent != extents.rend(); position /= *extent++) {
    result = (result * *extent) + (position % *extent);
  }
  return result;
}

void appendUtf8(std::string& text, std::uint32_t point) {
  const int following = point < 0x80 ? 0 : point < 0x800 ? 1 : point < 0x10000 ? 2 : 3;
  text += static_cast<char>((following == 0 ? 0 : 0xFF80U >> following) | (point >> (6 * following)));
  for (int left = following - 1; left >= 0; --left) text += static_cast<char>(0x80 | ((point >> (6 * left)) & 0x3F));
}

/// A byte that is not UTF-8 stands for itself.
std::u32string codePointsOf(std::string_view text) {
  std::u32string points;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const auto lead = static_cast<std::uint8_t>(text[at]);
    const int length = std::countl_one(lead);
    const std::string_view rest = text.substr(at + 1, length < 2 || length > 4 ? 0 : length - 1);
    const bool isWhole = !rest.empty() && std::ssize(rest) == length - 1 &&
                         std::ranges::all_of(rest, [](char byte) { return (byte & 0xC0) == 0x80; });
    points += static_cast<char32_t>(isWhole ? lead & (0x7FU >> length) : lead);
    for (const char byte : isWhole ? rest : "") points.back() = (points.back() << 6U) | (byte & 0x3F);
    at += isWhole ? rest.size() : 0;
  }
  return points;
}

/// '<U7' is seven code points for each string, and '|S7' seven bytes. Zeros fill what a string leaves.
Tensor npyStrings(std::string_view header, std::string_view data) {
  const std::string_view description = headerEntry(header, "descr");
  const std::size_t letterSize = description[2] == 'U' ? 4 : 1;
  std::uint32_t length = 0;
  std::from_chars(description.data() + 3, description.data() + description.size(), length);
  const Extents extents = npyExtents(header);
  const std::uint64_t size = std::max(length, 1U) * letterSize;
  if (std::cmp_greater(elementCount(extents), data.size() / size)) throw badInput("it is cut short");

  const bool fortranOrder = headerEntry(header, "fortran_order").starts_with("True");
  std::vector<std::string> strings(elementCount(extents));
  for (std::int64_t i = 0; i < std::ssize(strings); ++i) {
    const std::string_view element = data.substr((fortranOrder ? columnMajorPosition(i, extents) : i) * size, size);
    if (letterSize == 1) strings[i] = element;
    for (std::size_t at = 0; letterSize == 4 && at < size; at += 4) {
      const auto point = static_cast<std::uint32_t>(numberAt(element, at, 4));
      appendUtf8(strings[i], description[1] == '>' ? std::byteswap(point) : point);
    }
    strings[i].resize(strings[i].find_last_not_of('\0') + 1);
  }
  return Tensor::ofStrings(extents, strings);
}

Tensor parseNpy(std::string_view bytes) {
  if (!bytes.starts_with(npyMagic)) throw badInput("it does not start as one");
  const std::size_t lengthSize = numberAt(bytes, npyMagic.size(), 1) == 1 ? 2 : 4;
  const std::string_view header = partOf(bytes, 8 + lengthSize, numberAt(bytes, 8, lengthSize));
  const std::string_view description = headerEntry(header, "descr").substr(0, 5);  // '<f4'
  if (description.find_first_of("US") == 2) return npyStrings(header, bytes.substr(8 + lengthSize + header.size()));
  const auto* known =
      std::ranges::find_if(npyTypes, [&](const auto& type) { return description.find(type.first) == 2; });
  if (known == npyTypes.end())
    throw badInput("its elements are not plain numbers or text (objects and records are not read)");
  const ElementType type = known->second;
  const Extents extents = npyExtents(header);
  const std::string_view data = partOf(bytes, 8 + lengthSize + header.size(), byteSize(type, elementCount(extents)));

  const bool fortranOrder = headerEntry(header, "fortran_order").starts_with("True");
  const bool bigEndian = description[1] == '>';
  return Tensor::filled(type, extents, [&](std::span<std::byte> elements) {
    std::ranges::copy(asBytes(data), elements.begin());
    const std::int64_t size = byteSize(type);
    for (std::int64_t i = 0; (fortranOrder || bigEndian) && i * size < std::ssize(elements); ++i) {
      const auto element = elements.subspan(i * size, size);
      if (fortranOrder) std::memcpy(element.data(), &data[columnMajorPosition(i, extents) * size], size);
      if (bigEndian) std::ranges::reverse(element);
    }
  });
}

template <class Parse>
auto parsedFile(const std::filesystem::path& file, std::string_view kind, Parse parse) {
  const MappedFile mapped(file);
  try {
    return parse(mapped.text());
  } catch (const Error& error) {
    throw badInput("cannot read '{}' as {}: {}", file.string(), kind, error.what());
  }
}

std::string npyOf(const std::string& description, const Extents& extents, std::span<const std::byte> elements) {
  std::string header = formatted("{{'descr': '{}', 'fortran_order': False, 'shape': ({}), }}", description,
                                 joined(extents, " ", [](std::int64_t extent) { return formatted("{},", extent); }));
  constexpr std::size_t preamble = 10;
  header.append(63 - ((preamble + header.size()) % 64), ' ') += '\n';  // the data starts at a multiple of 64

  std::string bytes(npyMagic);
  bytes += {1, 0, static_cast<char>(header.size() % 256), static_cast<char>(header.size() / 256)};
  bytes.append(header).append(asText(elements));
  return bytes;
}

std::string npyOfStrings(const Tensor& tensor) {
  std::vector<std::u32string> strings;
  std::size_t longest = 1;
  for (const std::string& text : tensor.toStrings())
    longest = std::max(longest, strings.emplace_back(codePointsOf(text)).size());
  std::u32string elements;
  for (const std::u32string& text : strings) elements.append(text).append(longest - text.size(), U'\0');
  return npyOf(formatted("<U{}", longest), tensor.extents(), std::as_bytes(std::span(elements)));
}

}  // namespace

Tensor readNpy(const std::filesystem::path& file) { return parsedFile(file, "a NumPy array", parseNpy); }

Tensor npyFromBytes(std::string_view bytes) { return parseNpy(bytes); }

std::vector<NamedTensor> readNpz(const std::filesystem::path& file) {
  return parsedFile(file, "a NumPy archive", npzFromBytes);
}

std::vector<NamedTensor> npzFromBytes(std::string_view bytes) {
  std::vector<NamedTensor> arrays;
  format::readZip(bytes, [&](std::string_view name, std::string_view array) {
    if (!name.ends_with(".npy")) throw badInput("'{}' in it is not an array", name);
    arrays.push_back({std::string(name.substr(0, name.size() - 4)), parseNpy(array)});
  });
  return arrays;
}

std::string bytesOfNpy(const Tensor& tensor) {
  const ElementType type = tensor.type();
  if (tensor.container()) throw badInput("an array cannot hold {}", tensor.describe());
  if (type == ElementType::BFloat16 || isNarrow(type)) {
    const ElementType wide =
        type == ElementType::BFloat16 || isNarrowFloat(type) ? ElementType::Float32 : ElementType::Int8;
    return bytesOfNpy(tensorOfReals(wide, tensor.extents(), tensor.toDoubles()));
  }
  if (type == ElementType::String) return npyOfStrings(tensor);
  const auto* known = std::ranges::find(npyTypes, type, [](const auto& each) { return each.second; });
  if (known == npyTypes.end()) throw badInput("NumPy has no {}", nameOf(type));
  return npyOf(formatted("{}{}", byteSize(type) == 1 ? '|' : '<', known->first), tensor.extents(), tensor.bytes());
}

void writeNpy(const Tensor& tensor, const std::filesystem::path& file) {
  std::string bytes;
  try {
    bytes = bytesOfNpy(tensor);
  } catch (const Error& error) {
    throw badInput("cannot write '{}': {}", file.string(), error.what());
  }
  writeFile(file, bytes);
}

}  // namespace fusescope
