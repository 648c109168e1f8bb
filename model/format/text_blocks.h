#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

// Files of settings in Protobuf's text format: `block { size: 3  mode: quick }`, once or more.

namespace fusescope::format {

struct BlockField {
  enum class Type : std::uint8_t { Flag, Integer, Real, Word, Text };

  std::string name;  ///< in lower case, like the words
  Type type = Type::Integer;
  std::vector<std::string> words;  ///< that a Word may be
};

struct TextBlock {
  struct Entry {
    int line = 0;
    double number = 0;  ///< 0 or 1 for a Flag
    std::string text;   ///< of a Word or a Text
  };

  int line = 0;
  std::map<std::string, Entry, std::less<>> entries;  ///< those that are given
};

/// Letter case matters only between quotes. Throws, naming the line, if the text has anything but these blocks.
std::vector<TextBlock> parseTextBlocks(std::string_view text, const std::string& block,
                                       std::span<const BlockField> fields);

}  // namespace fusescope::format
