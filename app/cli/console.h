#pragma once

#include <cstdint>
#include <initializer_list>
#include <string>
#include <string_view>
#include <vector>

#include "profiler/job.h"

// Results go to standard output; messages and progress to standard error. A model's own text never reaches the
// terminal as control characters.

namespace fusescope::cli {

enum class Level : std::uint8_t { Debug, Info, Warning, Error };

/// By the name in the option `log`.
void setLogLevel(std::string_view name);
bool isLogged(Level level);
/// A warning is given once, until the warnings are forgotten.
void log(Level level, std::string_view message);
void forgetWarnings();

/// Off, nothing but printVerbatim() reaches standard output.
void setPrinting(bool on);
void printLine(std::string_view text = {});
/// After an empty line, and in bold on a terminal.
void printHeading(std::string_view text);
void printVerbatim(std::string_view text);

/// Shows progress on one line of a terminal, until something else is printed. Elsewhere it is silent.
Monitor terminalMonitor();

/// Aligned columns.
class Table {
 public:
  /// A title that starts with '>' is of a column aligned to the right. If all are empty, there is no header.
  Table(std::initializer_list<std::string_view> titles);

  void add(std::vector<std::string> cells);
  void print() const;

 private:
  std::vector<bool> m_toTheRight;
  std::vector<std::vector<std::string>> m_rows;
  bool m_hasHeader = false;
};

/// At most `width` characters, with an ellipsis in the middle if it was longer.
std::string elided(std::string_view text, std::size_t width);

}  // namespace fusescope::cli
