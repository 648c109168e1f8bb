#pragma once

#include <string>
#include <string_view>

namespace fusescope {

/// Quoted, if a POSIX shell would take it for more than one plain word.
std::string forShell(std::string_view word);

}  // namespace fusescope
