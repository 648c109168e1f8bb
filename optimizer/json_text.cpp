#include "optimizer/json_text.h"

#include <nlohmann/json.hpp>

#include <algorithm>

#include "model/error.h"
#include "model/text_file.h"
#include "optimizer/option_values.h"

namespace fusescope {
namespace {

/// The place of the last letter of the string or comment that starts here, if one does.
std::size_t endOfJsonToken(std::string_view text, std::size_t place) {
  const std::string_view start = text.substr(place, 2);
  if (start == "//") return std::min(text.find_first_of("\r\n", place), text.size());
  if (start == "/*") return std::min(text.find("*/", place + 2), text.size()) + 1;
  if (start[0] != '"') return place;
  for (++place; place < text.size() && text[place] != '"';) place += text[place] == '\\' ? 2 : 1;
  return place;
}

/// The parser's own callback for this takes a time that grows with the square of a list's length.
void limitJsonNesting(std::string_view text, int deepest) {
  int depth = 0;
  for (std::size_t place = 0; place < text.size(); place = endOfJsonToken(text, place) + 1) {
    if (text[place] == ']' || text[place] == '}') --depth;
    if ((text[place] == '[' || text[place] == '{') && ++depth > deepest)
      throw badInput("line {}: it nests more than {} deep", lineNumberAt(text, place), deepest);
  }
}

}  // namespace

nlohmann::ordered_json parsedJson(std::string_view text, int deepest) {
  constexpr std::size_t longestCause = 200;  // it quotes what was last read, which may be a whole tensor
  limitJsonNesting(text, deepest);
  try {
    return nlohmann::ordered_json::parse(text, nullptr, /*allow_exceptions=*/true, /*ignore_comments=*/true);
  } catch (const nlohmann::ordered_json::exception& error) {
    const std::string_view what = error.what();
    throw badInput("it is not JSON: {}", what.substr(what.find(']') + 2, longestCause));  // past the error's code
  }
}

const nlohmann::ordered_json& jsonAt(const nlohmann::ordered_json& object, std::string_view key) {
  static const nlohmann::ordered_json absent;
  if (!object.is_object()) return absent;
  if (const auto exact = object.find(key); exact != object.end()) return *exact;
  const std::string wanted = spelling::normalized(key);
  for (auto entry = object.begin(); entry != object.end(); ++entry) {
    if (spelling::normalized(entry.key()) == wanted) return *entry;
  }
  return absent;
}

}  // namespace fusescope
