#pragma once

#include <string>
#include <string_view>

namespace fusescope {

/// 32 hexadecimal digits that are the same on every machine. Quick, and not cryptographic.
std::string contentHash(std::string_view bytes);

}  // namespace fusescope
