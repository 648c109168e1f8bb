#pragma once

#include <set>
#include <string>
#include <string_view>

namespace fusescope::vulkan {

/// The helper functions that one shader calls.
class Library {
 public:
  /// "name(arguments)". `type` picks the overload of a function that has one for each type.
  std::string call(std::string_view name, std::string_view type, std::string_view arguments);
  /// Adds a function that is not a standard one, once.
  void define(const std::string& text);
  [[nodiscard]] const std::string& text() const { return m_text; }

 private:
  std::set<std::string> m_defined;
  std::string m_text;
};

/// With each `$` replaced.
std::string filledIn(std::string_view text, std::string_view with);

}  // namespace fusescope::vulkan
