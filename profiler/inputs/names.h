#pragma once

#include <algorithm>
#include <cctype>
#include <initializer_list>
#include <string>
#include <string_view>

// What the names of inputs and dimensions hint at.

#include "model/letter_case.h"

namespace fusescope {

/// Whether one of the words, which are in lower case, is anywhere in the name.
inline bool mentions(const std::string& name, std::initializer_list<std::string_view> words) {
  return std::ranges::any_of(words, [lower = lowerCased(name)](std::string_view word) { return lower.contains(word); });
}

/// As mentions(), but with no letter on either side: "x_lens" and "seqLen" have "lens" and "len", and "silent" neither.
inline bool hasWord(const std::string& name, std::initializer_list<std::string_view> words) {
  std::string spaced = " ";
  for (unsigned char before = 0; const unsigned char letter : name) {
    if (std::isupper(letter) && std::islower(before)) spaced += ' ';
    spaced += std::isalpha(letter) ? static_cast<char>(std::tolower(letter)) : ' ';
    before = letter;
  }
  spaced += ' ';
  return std::ranges::any_of(words,
                             [&](std::string_view word) { return spaced.contains(' ' + std::string(word) + ' '); });
}

/// Of keys and values that a decoder kept from earlier steps, and not of those from its encoder.
inline bool namesThePast(const std::string& name) {
  return mentions(name, {"past", "cache"}) && !mentions(name, {"encoder", "cross"});
}

}  // namespace fusescope
