#pragma once

#include <string>
#include <string_view>

// Only ASCII letters change, whatever the locale.

namespace fusescope {

inline std::string lowerCased(std::string_view text) {
  std::string result(text);
  for (char& letter : result) letter = letter >= 'A' && letter <= 'Z' ? static_cast<char>(letter - 'A' + 'a') : letter;
  return result;
}

inline std::string upperCased(std::string_view text) {
  std::string result(text);
  for (char& letter : result) letter = letter >= 'a' && letter <= 'z' ? static_cast<char>(letter - 'a' + 'A') : letter;
  return result;
}

}  // namespace fusescope
