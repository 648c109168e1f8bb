#include "profiler/bitmap.h"

#include <png.h>
#include <turbojpeg.h>

#include <memory>

#include "model/error.h"
#include "model/system/files.h"

namespace fusescope {
namespace {

Bitmap blankBitmap(std::int64_t width, std::int64_t height) {
  if (width <= 0 || height <= 0) throw badInput("it is cut short");
  if (width * height > Bitmap::mostPixels) {
    throw badInput("it is {}×{}, and a picture has at most {} million pixels", width, height,
                   Bitmap::mostPixels / 1'000'000);
  }
  return {width, height, std::vector<std::uint8_t>(width * height * 4)};
}

Bitmap decodedPng(std::string_view bytes) {
  png_image png{.version = PNG_IMAGE_VERSION};
  const std::unique_ptr<png_image, void (*)(png_image*)> release(&png, png_image_free);
  if (!png_image_begin_read_from_memory(&png, bytes.data(), bytes.size())) throw badInput("{}", &png.message[0]);
  Bitmap bitmap = blankBitmap(png.width, png.height);
  png.format = PNG_FORMAT_RGBA;
  png.flags |= PNG_IMAGE_FLAG_16BIT_sRGB;  // deep samples are only scaled, and not taken for linear light
  if (!png_image_finish_read(&png, nullptr, bitmap.bytes.data(), 0, nullptr)) throw badInput("{}", &png.message[0]);
  return bitmap;
}

Bitmap decodedJpeg(std::string_view bytes) {
  const std::unique_ptr<void, void (*)(void*)> decoder(tj3Init(TJINIT_DECOMPRESS), tj3Destroy);
  const auto* data = reinterpret_cast<const unsigned char*>(bytes.data());
  const auto check = [&](int status) {
    if (status != 0) throw badInput("{}", tj3GetErrorStr(decoder.get()));
  };
  check(tj3DecompressHeader(decoder.get(), data, bytes.size()));
  Bitmap bitmap = blankBitmap(tj3Get(decoder.get(), TJPARAM_JPEGWIDTH), tj3Get(decoder.get(), TJPARAM_JPEGHEIGHT));
  check(tj3Decompress8(decoder.get(), data, bytes.size(), bitmap.bytes.data(), 0, TJPF_RGBA));
  return bitmap;
}

}  // namespace

Bitmap readBitmap(const std::filesystem::path& file) {
  const MappedFile mapped(file);
  try {
    if (mapped.text().starts_with("\x89PNG")) return decodedPng(mapped.text());
    if (mapped.text().starts_with("\xff\xd8")) return decodedJpeg(mapped.text());
    throw badInput("it is neither PNG nor JPEG");
  } catch (const Error& error) {
    throw badInput("cannot read '{}' as a picture: {}", file.string(), error.what());
  }
}

void writePng(const Bitmap& bitmap, const std::filesystem::path& file) {
  png_image png{.version = PNG_IMAGE_VERSION,
                .width = static_cast<png_uint_32>(bitmap.width),
                .height = static_cast<png_uint_32>(bitmap.height),
                .format = PNG_FORMAT_RGBA};
  png_alloc_size_t size = PNG_IMAGE_PNG_SIZE_MAX(png);
  std::string bytes(size, '\0');
  if (!png_image_write_to_memory(&png, bytes.data(), &size, 0, bitmap.bytes.data(), 0, nullptr)) {
    throw badInput("cannot write '{}': {}", file.string(), &png.message[0]);
  }
  writeFile(file, std::string_view(bytes).substr(0, size));
}

}  // namespace fusescope
