#pragma once

#include <QString>
#include <string>
#include <string_view>

// A model's text, made safe to show. What is not UTF-8, control characters, and those that turn the direction of
// writing become U+FFFD.

namespace fusescope {

/// In characters. Cards grow to fit their text, so these bound their width.
constexpr int longestLabel = 36;
constexpr int longestLine = 60;
constexpr int longestName = 1000;

/// For a label: one line, which loses its middle to an ellipsis if it is too long.
QString printable(std::string_view text, int longest = longestLabel);
QString shortened(const QString& text, int longest);

/// For a report or a terminal: all of it. Tabs and the ends of lines become spaces, unless they are kept.
std::string printableProse(std::string_view text, bool keepsLines = false);

}  // namespace fusescope
