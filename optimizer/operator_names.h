#pragma once

#include <span>
#include <string>
#include <string_view>

namespace fusescope {

/// A type of operator that the user has typed in any letter case, as ONNX spells it. `others` are further types, such
/// as a model's own. Throws, suggesting near names, if there is none.
std::string operatorNamed(std::string_view typed, std::span<const std::string_view> others = {});

}  // namespace fusescope
