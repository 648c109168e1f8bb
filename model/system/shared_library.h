#pragma once

#include <expected>
#include <filesystem>
#include <string>

namespace fusescope {

/// Loads a library for good, with its symbols apart from ours, and finds one of them. Or else says why not.
std::expected<void*, std::string> entryOfLibrary(const std::string& library, const char* symbol);

/// Appends a folder, if it exists, to an environment variable that lists where a library looks for its plug-ins.
void addToSearchPath(const char* variable, const std::filesystem::path& folder);

}  // namespace fusescope
