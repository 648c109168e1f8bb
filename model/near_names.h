#pragma once

#include <span>
#include <string>
#include <string_view>

namespace fusescope {

/// The end of a message about an unknown name: "; did you mean 'a' or 'b'?", or nothing if no name is near.
std::string suggestion(std::string_view unknown, std::span<const std::string_view> names);

}  // namespace fusescope
