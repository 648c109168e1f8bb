#pragma once

#include <nlohmann/json_fwd.hpp>

#include <filesystem>
#include <functional>
#include <string_view>

#include "optimizer/importers/import.h"

// What other tools' files of options have in common.

namespace fusescope::importing {

/// Hands `read` the file's text, which is UTF-8 and of at most 1 MiB. What that throws gains the file's name.
void readText(const std::filesystem::path& file, const std::function<void(std::string_view)>& read);

/// Hands `read` each line that is not blank, trimmed. What that throws gains the line's number.
void forEachLine(std::string_view text, const std::function<void(std::string_view)>& read);

/// Both in one, for the file that an option names. It warns if the file is blank.
void readLines(const Import& import, const std::function<void(std::string_view)>& read);

/// It may have comments, and be nested 8 deep.
nlohmann::ordered_json parsedJson(std::string_view text);

}  // namespace fusescope::importing
