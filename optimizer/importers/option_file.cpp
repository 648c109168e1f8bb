#include "optimizer/importers/option_file.h"

#include <ranges>

#include "model/error.h"
#include "model/text_file.h"
#include "optimizer/option_values.h"

namespace fusescope::importing {

void readText(const std::filesystem::path& file, const std::function<void(std::string_view)>& read) {
  readTextFile(file, 1, read);
}

void forEachLine(std::string_view text, const std::function<void(std::string_view)>& read) {
  for (int number = 0; const auto part : std::views::split(text, '\n')) {
    ++number;
    try {
      if (const std::string_view line = spelling::trimmed(std::string_view(part)); !line.empty()) read(line);
    } catch (const Error& error) {
      throw badInput("line {}: {}", number, error.what());
    }
  }
}

void readLines(const Import& import, const std::function<void(std::string_view)>& read) {
  readText(import.file(), [&](std::string_view text) {
    if (spelling::trimmed(text).empty()) import.warn("'{}' is empty", import.value);
    forEachLine(text, read);
  });
}

void forEachPair(std::string_view text, std::string_view form,
                 const std::function<void(std::string_view, std::string_view)>& read) {
  forEachLine(text, [&](std::string_view line) {
    line = spelling::trimmed(line.substr(0, line.find('#')));
    if (line.empty()) return;
    const std::size_t colon = line.find(':');
    if (colon == 0 || colon >= line.size() - 1) throw badInput("it is not {}", form);
    read(spelling::trimmed(line.substr(0, colon)), spelling::trimmed(line.substr(colon + 1)));
  });
}

}  // namespace fusescope::importing
