#include "model/format/zip.h"

#define ZLIB_CONST
#include <zlib.h>

#include <string>
#include <utility>

#include "model/format/byte_fields.h"

namespace fusescope::format {
namespace {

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

/// The file behind an entry of a ZIP archive's central directory. The offsets are those of PKWARE's APPNOTE.
void readZipEntry(std::string_view archive, std::string_view entry, const ZippedFileReader& read) {
  const std::string_view name = partOf(entry, 46, numberAt(entry, 28, 2));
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
  numberAt(entry, 10, 2) == 0 ? read(name, stored) : read(name, inflated(stored, size));
}

}  // namespace

void readZip(std::string_view archive, const ZippedFileReader& read) {
  const std::size_t end = archive.rfind("PK\x05\x06");
  if (!archive.starts_with("PK") || end == std::string_view::npos) throw badInput("it is not a whole ZIP archive");
  std::uint64_t offset = numberAt(partOf(archive, end, 22), 16, 4);
  if (offset == 0xFFFFFFFF) offset = numberAt(archive, numberAt(archive, end - 12, 8) + 48, 8);
  while (partOf(archive, offset, 4) == "PK\x01\x02") {
    const std::string_view entry = archive.substr(offset);
    readZipEntry(archive, entry, read);
    offset += 46 + numberAt(entry, 28, 2) + numberAt(entry, 30, 2) + numberAt(entry, 32, 2);
  }
}

}  // namespace fusescope::format
