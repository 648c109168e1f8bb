#pragma once

#include <filesystem>
#include <functional>
#include <string_view>

#include "optimizer/importers/import.h"

// What other tools' files of options have in common.

namespace fusescope::importing {

/// Hands `read` the text of a file of at most 1 MiB. What that throws gains the file's name.
void readText(const std::filesystem::path& file, const std::function<void(std::string_view)>& read);

/// Hands `read` each line that is not blank, trimmed. What that throws gains the line's number.
void forEachLine(std::string_view text, const std::function<void(std::string_view)>& read);

/// Both in one, for the file that an option names. It warns if the file is blank.
void readLines(const Import& import, const std::function<void(std::string_view)>& read);

/// Hands `read` both parts of each line `name:value`, trimmed. A `#` starts a comment. `form` says what a line must be.
void forEachPair(std::string_view text, std::string_view form,
                 const std::function<void(std::string_view name, std::string_view value)>& read);

}  // namespace fusescope::importing
