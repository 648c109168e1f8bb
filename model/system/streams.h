#pragma once

#include <cstddef>
#include <cstdio>
#include <string>
#include <string_view>

// Pipes and sockets, by the system's numbers for them.

namespace fusescope {

/// False if the other side has gone.
[[nodiscard]] bool writeAll(int stream, std::string_view bytes);
/// Gives fewer only if the other side has gone.
std::string readUpTo(int stream, std::size_t count);
std::string readToEnd(int stream);

bool isTerminal(std::FILE* file);

struct StandardStreams {
  int input = 0;
  int output = 1;
};
/// For a program that serves another on its standard streams. What libraries print goes to standard error from now on,
/// Ctrl-C is ignored, and the process ends when its input does, whatever it is doing.
StandardStreams takeStandardStreams();

}  // namespace fusescope
