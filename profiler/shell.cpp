#include "profiler/shell.h"

#include <algorithm>
#include <cctype>

#include "model/text.h"
#include "profiler/runs/run.h"

namespace fusescope {

std::string forShell(std::string_view word) {
  const auto isPlain = [](unsigned char c) { return std::isalnum(c) || std::string_view("_-.,/:=@+%").contains(c); };
  if (!word.empty() && std::ranges::all_of(word, isPlain)) return std::string(word);
  // A control character would not survive the page or the clipboard, so it is spelled out.
  const auto isControl = [](unsigned char c) { return c < ' ' || c == 0x7f; };
  const bool hasControls = std::ranges::any_of(word, isControl);
  std::string text = hasControls ? "$'" : "'";
  for (const char c : word) {
    if (hasControls && (isControl(c) || c == '\'' || c == '\\')) {
      text += formatted("\\{:03o}", static_cast<int>(c));
    } else {
      text += c == '\'' ? R"('\'')" : std::string(1, c);
    }
  }
  return text + "'";
}

std::string flagsBetween(const Recipe& before, const Recipe& after) {
  return joined(changesBetween(before, after), " ", [](const OptionChange& change) {
    return change.after.empty() ? formatted("without --{}", change.name)
                                : formatted("--{} {}", change.name, forShell(change.after));
  });
}

}  // namespace fusescope
