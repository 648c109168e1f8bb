#include "model/text_file.h"

#include <algorithm>
#include <cstdint>
#include <locale>

#include "model/error.h"
#include "model/system/files.h"

namespace fusescope {
namespace {

struct Decoding {
  std::string text;  ///< up to the fault, if there is one
  std::string_view fault;
};

Decoding fromUtf16(std::string_view bytes, bool isBigEndian) {
  constexpr std::size_t mostBytesForUnit = 3;
  std::u16string units(bytes.size() / 2, 0);
  for (std::size_t place = 0; place < units.size(); ++place) {
    const auto first = static_cast<std::uint8_t>(bytes[2 * place]);
    const auto second = static_cast<std::uint8_t>(bytes[(2 * place) + 1]);
    units[place] = static_cast<char16_t>(isBigEndian ? (first << 8U) | second : (second << 8U) | first);
  }
  std::u8string letters(mostBytesForUnit * units.size(), 0);
  std::mbstate_t state{};
  const char16_t* read = units.data();
  char8_t* written = letters.data();
  std::use_facet<std::codecvt<char16_t, char8_t, std::mbstate_t>>(std::locale::classic())
      .out(state, units.data(), units.data() + units.size(), read, letters.data(), letters.data() + letters.size(),
           written);
  const bool isWhole = 2 * (read - units.data()) == std::ssize(bytes);
  return {{letters.data(), written}, isWhole ? "" : "its UTF-16 is damaged or cut short"};
}

/// In a file whose first line ends in a plain `\n`, a `\r` may be part of a string.
void unifyLineEnds(std::string& text) {
  const std::size_t first = text.find('\n');
  if (first == std::string::npos) {
    std::ranges::replace(text, '\r', '\n');
  } else if (first > 0 && text[first - 1] == '\r') {
    std::size_t kept = 0;
    for (std::size_t place = 0; place < text.size(); ++place) {
      if (text[place] != '\r' || text[place + 1] != '\n') text[kept++] = text[place];
    }
    text.resize(kept);
  }
}

Decoding decodingOf(std::string_view bytes) {
  constexpr std::string_view markOfUtf8 = "\xef\xbb\xbf";
  const bool isBigEndian = bytes.starts_with("\xfe\xff");
  Decoding decoding = isBigEndian || bytes.starts_with("\xff\xfe") ? fromUtf16(bytes, isBigEndian)
                                                                   : Decoding{.text = std::string(bytes)};
  if (decoding.text.starts_with(markOfUtf8)) decoding.text.erase(0, markOfUtf8.size());
  if (const std::size_t zero = decoding.text.find('\0'); zero != std::string::npos) {
    decoding.text.resize(zero);
    decoding.fault = "it has a zero byte; save it as UTF-8, or as UTF-16 with a byte order mark";
  }
  unifyLineEnds(decoding.text);
  return decoding;
}

}  // namespace

std::string decodedText(std::string_view bytes) {
  Decoding decoding = decodingOf(bytes);
  if (!decoding.fault.empty())
    throw badInput("line {}: {}", lineNumberAt(decoding.text, decoding.text.size()), decoding.fault);
  return std::move(decoding.text);
}

std::string startOfText(std::string_view bytes) { return decodingOf(bytes.substr(0, 64UZ << 10U)).text; }

void readTextFile(const std::filesystem::path& file, std::size_t mostMebibytes,
                  const std::function<void(std::string_view)>& read) {
  const MappedFile mapped(file);
  try {
    if (mapped.text().size() > mostMebibytes << 20U) throw badInput("it is larger than {} MiB", mostMebibytes);
    read(decodedText(mapped.text()));
  } catch (const Error& error) {
    throw badInput("{}: {}", file.string(), error.what());
  }
}

std::size_t lineNumberAt(std::string_view text, std::size_t place) {
  return 1 + std::ranges::count(text.substr(0, place), '\n');
}

}  // namespace fusescope
