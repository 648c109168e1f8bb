#pragma once

#include <string>
#include <string_view>

namespace fusescope {

struct Recipe;

/// Quoted, if a POSIX shell would take it for more than one plain word.
std::string forShell(std::string_view word);

/// The flags that turn the one Recipe into the other: "--boundary 'join@7=relu'", or "without --fusion-off".
std::string flagsBetween(const Recipe& before, const Recipe& after);

}  // namespace fusescope
