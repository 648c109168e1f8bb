#include "optimizer/importers/text_file.h"

#include <nlohmann/json.hpp>

#include <ranges>

#include "model/error.h"
#include "model/system/files.h"
#include "optimizer/option_values.h"

namespace fusescope::importing {

void readText(const std::filesystem::path& file, const std::function<void(std::string_view)>& read) {
  constexpr std::size_t largestFile = 1 << 20;
  constexpr std::string_view byteOrderMark = "\xef\xbb\xbf";
  const MappedFile mapped(file);
  const std::string_view text =
      mapped.text().substr(mapped.text().starts_with(byteOrderMark) ? byteOrderMark.size() : 0);
  try {
    if (text.size() > largestFile) throw badInput("it is larger than 1 MiB");
    if (text.contains('\0')) throw badInput("it is not UTF-8 text");
    read(text);
  } catch (const Error& error) {
    throw badInput("in '{}': {}", file.string(), error.what());
  }
}

void forEachLine(std::string_view text, const std::function<void(std::string_view)>& read) {
  for (int number = 0; const auto part : std::views::split(text, text.contains('\n') ? '\n' : '\r')) {
    ++number;
    try {
      if (const std::string_view line = spelling::trimmed(std::string_view(part)); !line.empty()) read(line);
    } catch (const Error& error) {
      throw badInput("line {}: {}", number, error.what());
    }
  }
}

void readLines(const Import& import, const std::function<void(std::string_view)>& read) {
  readText(import.value, [&](std::string_view text) {
    if (spelling::trimmed(text).empty()) import.warn("'{}' is empty", import.value);
    forEachLine(text, read);
  });
}

nlohmann::ordered_json parsedJson(std::string_view text) {
  using Json = nlohmann::ordered_json;
  constexpr int deepest = 8;
  const auto withinDepth = [](int depth, Json::parse_event_t /*event*/, Json& /*parsed*/) {
    if (depth > deepest) throw badInput("it is nested more than {} deep", +deepest);
    return true;
  };
  try {
    return Json::parse(text, withinDepth, true, true);
  } catch (const Json::exception& error) {
    const std::string_view message = error.what();
    throw badInput("it is not valid JSON: {}", message.substr(message.find("] ") + 2));
  }
}

}  // namespace fusescope::importing
