// NumPy's .npy format, and the ZIP archives of them that it calls .npz.

#define ZLIB_CONST
#include <zlib.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cstring>

#include "model/error.h"
#include "model/files.h"
#include "model/numeric.h"
#include "model/tensor_file.h"

namespace fusescope {
namespace {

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

std::string_view partOf(std::string_view bytes, std::uint64_t offset, std::uint64_t size) {
  if (offset > bytes.size() || size > bytes.size() - offset) throw badInput("it is cut short");
  return bytes.substr(offset, size);
}

/// A little-endian number of `size` bytes.
std::uint64_t numberAt(std::string_view bytes, std::uint64_t offset, std::size_t size) {
  std::uint64_t number = 0;
  std::memcpy(&number, partOf(bytes, offset, size).data(), size);
  return number;
}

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

Tensor parseNpy(std::string_view bytes) {
  if (!bytes.starts_with(npyMagic)) throw badInput("it does not start as one");
  const std::size_t lengthSize = numberAt(bytes, npyMagic.size(), 1) == 1 ? 2 : 4;
  const std::string_view header = partOf(bytes, 8 + lengthSize, numberAt(bytes, 8, lengthSize));
  const std::string_view description = headerEntry(header, "descr").substr(0, 5);  // '<f4'
  const auto* known =
      std::ranges::find_if(npyTypes, [&](const auto& type) { return description.find(type.first) == 2; });
  if (known == npyTypes.end())
    throw badInput("its elements are not plain numbers (objects, text and records are not read)");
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

std::string inflated(std::string_view compressed, std::uint64_t size) {
  constexpr std::uint64_t bestRatio = 1032;  // that deflate can reach
  if (size / bestRatio > compressed.size() || !std::in_range<uInt>(size) || !std::in_range<uInt>(compressed.size())) {
    throw badInput("a compressed array is damaged, or larger than 4 GB");
  }
  std::string bytes(size, '\0');
  z_stream stream{.next_in = reinterpret_cast<const Bytef*>(compressed.data()),
                  .avail_in = static_cast<uInt>(compressed.size()),
                  .next_out = reinterpret_cast<Bytef*>(bytes.data()),
                  .avail_out = static_cast<uInt>(size)};
  const bool whole = inflateInit2(&stream, -MAX_WBITS) == Z_OK && inflate(&stream, Z_FINISH) == Z_STREAM_END;
  inflateEnd(&stream);
  if (!whole) throw badInput("a compressed array is damaged");
  return bytes;
}

/// The array behind an entry of a ZIP archive's central directory. The offsets are those of PKWARE's APPNOTE.
NamedTensor zippedArray(std::string_view archive, std::string_view entry) {
  std::string_view name = partOf(entry, 46, numberAt(entry, 28, 2));
  std::string_view extra = partOf(entry, 46 + name.size(), numberAt(entry, 30, 2));
  while (!extra.empty() && numberAt(extra, 0, 2) != 1)
    extra.remove_prefix(partOf(extra, 0, 4 + numberAt(extra, 2, 2)).size());
  std::size_t wide = 0;  // a field that is all ones has its value in the ZIP64 extra field
  const auto field = [&](std::size_t offset) {
    const std::uint64_t value = numberAt(entry, offset, 4);
    return value == 0xFFFFFFFF ? numberAt(extra, 4 + (8 * wide++), 8) : value;
  };
  const std::uint64_t size = field(24);
  const std::uint64_t storedSize = field(20);
  const std::uint64_t local = field(42);
  const std::string_view stored =
      partOf(archive, local + 30 + numberAt(archive, local + 26, 2) + numberAt(archive, local + 28, 2), storedSize);

  if (!name.ends_with(".npy")) throw badInput("'{}' in it is not an array", name);
  name.remove_suffix(4);
  return {std::string(name), numberAt(entry, 10, 2) == 0 ? parseNpy(stored) : parseNpy(inflated(stored, size))};
}

std::vector<NamedTensor> parseNpz(std::string_view archive) {
  const std::size_t end = archive.rfind("PK\x05\x06");
  if (!archive.starts_with("PK") || end == std::string_view::npos) throw badInput("it is not a whole ZIP archive");
  std::uint64_t offset = numberAt(partOf(archive, end, 22), 16, 4);
  if (offset == 0xFFFFFFFF) offset = numberAt(archive, numberAt(archive, end - 12, 8) + 48, 8);
  std::vector<NamedTensor> arrays;
  while (partOf(archive, offset, 4) == "PK\x01\x02") {
    const std::string_view entry = archive.substr(offset);
    arrays.push_back(zippedArray(archive, entry));
    offset += 46 + numberAt(entry, 28, 2) + numberAt(entry, 30, 2) + numberAt(entry, 32, 2);
  }
  return arrays;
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

}  // namespace

Tensor readNpy(const std::filesystem::path& file) { return parsedFile(file, "a NumPy array", parseNpy); }

Tensor npyFromBytes(std::string_view bytes) { return parseNpy(bytes); }

std::vector<NamedTensor> readNpz(const std::filesystem::path& file) {
  return parsedFile(file, "a NumPy archive", parseNpz);
}

void writeNpy(const Tensor& tensor, const std::filesystem::path& file) {
  if (tensor.type() == ElementType::BFloat16) {
    writeNpy(tensorOfReals(ElementType::Float32, tensor.extents(), tensor.toDoubles()), file);
    return;
  }
  const auto* known = std::ranges::find(npyTypes, tensor.type(), [](const auto& type) { return type.second; });
  if (known == npyTypes.end())
    throw badInput("cannot write '{}': NumPy has no {}", file.string(), nameOf(tensor.type()));
  std::string header = formatted(
      "{{'descr': '{}{}', 'fortran_order': False, 'shape': ({}), }}", byteSize(tensor.type()) == 1 ? '|' : '<',
      known->first, joined(tensor.extents(), " ", [](std::int64_t extent) { return formatted("{},", extent); }));
  constexpr std::size_t preamble = 10;
  header.append(63 - ((preamble + header.size()) % 64), ' ') += '\n';  // the data starts at a multiple of 64

  AtomicFile output(file);
  output.write(npyMagic);
  output.write(std::string{1, 0, static_cast<char>(header.size() % 256), static_cast<char>(header.size() / 256)});
  output.write(header);
  output.write(asText(tensor.bytes()));
  output.commit();
}

}  // namespace fusescope
