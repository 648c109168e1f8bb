#pragma once

#include <cstddef>
#include <filesystem>
#include <functional>
#include <string>
#include <string_view>

// From a file's bytes to text, for every format that we read.

namespace fusescope {

/// As UTF-8 with no byte order mark, and with `\n` for the line ends of Windows and of old Macs. The bytes are UTF-8,
/// or UTF-16 with its mark. Throws, naming the line, at a zero byte or at malformed UTF-16.
std::string decodedText(std::string_view bytes);

/// Likewise, but only of the first 64 KiB, and up to any fault. It is for telling formats apart.
std::string startOfText(std::string_view bytes);

/// Hands `read` the file's decodedText(). What that throws gains the file's name.
void readTextFile(const std::filesystem::path& file, std::size_t mostMebibytes,
                  const std::function<void(std::string_view)>& read);

/// Of the letter at `place`, from 1.
std::size_t lineNumberAt(std::string_view text, std::size_t place);

}  // namespace fusescope
