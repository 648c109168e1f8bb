#pragma once

#include <nlohmann/json_fwd.hpp>

#include <string_view>

// JSON that a person may have edited, and that may come from anyone.

namespace fusescope {

/// It may have comments. Throws, naming the line, if it is malformed or nests more than `deepest` deep.
nlohmann::ordered_json parsedJson(std::string_view text, int deepest = 8);

/// The value at this key, or else at one that differs only in letter case, in blanks round it, or in `_` for `-`.
/// It is null if there is none, or if that is no object.
const nlohmann::ordered_json& jsonAt(const nlohmann::ordered_json& object, std::string_view key);

}  // namespace fusescope
