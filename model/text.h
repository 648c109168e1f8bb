#pragma once

#include <charconv>
#include <format>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

namespace fusescope {

std::string formattedFrom(std::string_view format, std::format_args arguments);

/// std::format, compiled once: each file that calls std::format itself takes seconds longer to build.
template <class... Args>
[[nodiscard]] std::string formatted(std::format_string<const Args&...> format, const Args&... args) {
  return formattedFrom(format.get(), std::make_format_args(args...));
}

/// What `describe` gives for each item, with `separator` in between.
template <class Range, class Describe>
[[nodiscard]] std::string joined(const Range& items, std::string_view separator, Describe describe) {
  std::string text;
  bool first = true;
  for (const auto& item : items) {
    if (!std::exchange(first, false)) text += separator;
    text += describe(item);
  }
  return text;
}

/// Absent unless the whole text is a number of this type.
template <class Number>
std::optional<Number> wholeTextAs(std::string_view text) {
  Number number{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  return error == std::errc() && end == text.data() + text.size() ? std::optional(number) : std::nullopt;
}

}  // namespace fusescope
