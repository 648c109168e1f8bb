#include <algorithm>

#include "model/system/files.h"
#include "model/units.h"
#include "profiler/samples/readers.h"

namespace fusescope {
namespace {

void requireRawElements(const std::filesystem::path& file, const Value& input) {
  if (byteSize(input.type.element) == 0 || !input.type.containers.empty()) {
    throw badInput("{}: input '{}' is {}, which raw data cannot hold", file.string(), input.name,
                   input.type.toString());
  }
}

Tensor tensorOfRawBytes(ElementType type, const Extents& extents, std::span<const std::byte> raw) {
  return Tensor::filled(type, extents, [&](std::span<std::byte> bytes) {
    std::ranges::copy(raw, bytes.begin());
    if (type != ElementType::Bool) return;
    for (std::byte& truth : bytes) truth = std::byte{truth != std::byte{0}};
  });
}

}  // namespace

NotedTensor readRawRows(const std::filesystem::path& file, const Value& input, const RawRows& rows) {
  requireRawElements(file, input);
  const ElementType type = input.type.element;
  const MappedFile mapped(file);
  const std::int64_t size = byteSize(type, elementCount(rows.whole));
  if (std::ssize(mapped.bytes()) != size) {
    throw badInput("{}: it has {} bytes, but input '{}' as {}{} takes {}", file.string(),
                   formatInteger(std::ssize(mapped.bytes())), input.name, nameOf(type), toString(rows.whole),
                   formatInteger(size));
  }
  Extents extents = rows.whole;
  extents[0] = rows.count;
  const std::int64_t rowBytes = size / rows.whole[0];
  return {tensorOfRawBytes(type, extents, mapped.bytes().subspan(rows.first * rowBytes, rows.count * rowBytes))};
}

NotedTensor readRaw(const std::filesystem::path& file, const InputReading& reading) {
  const Value& input = reading.input;
  const ElementType type = input.type.element;
  const auto needsShape = [&] {
    return badInput("{}: raw data has no shape, and input '{}' is {}; give --input-shape", file.string(), input.name,
                    input.type.toString());
  };
  requireRawElements(file, input);
  if (!reading.shape) throw needsShape();
  const Shape& shape = *reading.shape;
  Extents extents;
  std::vector<std::size_t> open;
  for (const Dim& size : shape) {
    if (!size.number()) open.push_back(extents.size());
    extents.push_back(size.number().value_or(1));
  }
  // Of two open dimensions, a batch is taken to be 1.
  if (open.size() > 2 || (open.size() == 2 && open[0] != 0)) throw needsShape();

  const MappedFile mapped(file);
  const std::int64_t size = std::ssize(mapped.bytes());
  const std::int64_t least = byteSize(type, elementCount(extents));
  if (!open.empty() && least > 0) extents[open.back()] = size / least;
  if (byteSize(type, elementCount(extents)) != size) {
    throw badInput("{}: it has {} bytes, but input '{}' as {}{} takes {}{}", file.string(), formatInteger(size),
                   input.name, nameOf(type), toString(shape), open.empty() ? "" : "a multiple of ",
                   formatInteger(least));
  }
  Tensor tensor = tensorOfRawBytes(type, extents, mapped.bytes());
  std::string note = open.empty() ? "" : formatted("{}: read as {}", file.filename().string(), tensor.describe());
  return {std::move(tensor), std::move(note)};
}

}  // namespace fusescope
