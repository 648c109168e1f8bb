#include "app/cli/console.h"

#include <QString>
#include <algorithm>
#include <array>
#include <cstdio>
#include <cstdlib>
#include <set>

#include "model/system/streams.h"
#include "model/text.h"
#include "renderers/printable.h"

namespace fusescope::cli {
namespace {

constexpr auto levelNames = std::to_array<std::string_view>({"debug", "info", "warning", "error"});

struct ConsoleState {
  Level level = Level::Warning;
  bool printing = true;
  bool showsProgress = false;
  std::set<std::string, std::less<>> warnings;
};

ConsoleState& consoleState() {
  static ConsoleState state;
  return state;
}

bool takesEscapes(std::FILE* stream) {
  const char* kind = std::getenv("TERM");
  return isTerminal(stream) && kind && std::string_view(kind) != "dumb";
}

void put(std::FILE* stream, std::string_view text) {
  if (std::exchange(consoleState().showsProgress, false)) std::fputs("\r\x1b[K", stderr);
  std::fwrite(text.data(), 1, text.size(), stream);
  std::fflush(stream);
}

QString cellOf(std::string_view text) { return QString::fromStdString(printableProse(text)); }

void printStyled(std::string_view style, std::string_view text) {
  if (!consoleState().printing) return;
  const std::string line = printableProse(text);
  const bool styled = !style.empty() && takesEscapes(stdout) && !std::getenv("NO_COLOR");
  put(stdout, styled ? formatted("\x1b[{}m{}\x1b[0m\n", style, line) : line + "\n");
}

}  // namespace

void setLogLevel(std::string_view name) {
  consoleState().level = static_cast<Level>(std::ranges::find(levelNames, name) - levelNames.begin());
}

bool isLogged(Level level) { return level >= consoleState().level; }

void log(Level level, std::string_view message) {
  if (!isLogged(level) || (level == Level::Warning && !consoleState().warnings.emplace(message).second)) return;
  put(stderr, formatted("fusescope: {}: {}\n", levelNames[std::to_underlying(level)], printableProse(message)));
}

void forgetWarnings() { consoleState().warnings.clear(); }

void setPrinting(bool on) { consoleState().printing = on; }

void printLine(std::string_view text) { printStyled({}, text); }

void printHeading(std::string_view text) {
  printLine();
  printStyled("1", text);
}

void printVerbatim(std::string_view text) { put(stdout, text); }

Monitor terminalMonitor() {
  if (!takesEscapes(stderr)) return {};
  return {.onProgress = [](const Progress& progress) {
    constexpr std::size_t width = 24;
    std::string bar;
    for (std::size_t i = 0; progress.total > 0 && i < width; ++i) {
      bar += i * progress.total < progress.done * width ? "━" : "·";
    }
    put(stderr, formatted("{}… {}", progress.stage, bar));
    consoleState().showsProgress = true;
  }};
}

Table::Table(std::initializer_list<std::string_view> titles) {
  std::vector<std::string> header;
  for (const std::string_view title : titles) {
    m_toTheRight.push_back(title.starts_with('>'));
    header.emplace_back(title.substr(m_toTheRight.back() ? 1 : 0));
    m_hasHeader = m_hasHeader || !header.back().empty();
  }
  if (m_hasHeader) add(std::move(header));
}

void Table::add(std::vector<std::string> cells) { m_rows.push_back(std::move(cells)); }

void Table::print() const {
  std::vector<qsizetype> widths(m_toTheRight.size());
  for (const std::vector<std::string>& row : m_rows) {
    for (std::size_t i = 0; i < row.size(); ++i) widths[i] = std::max(widths[i], cellOf(row[i]).size());
  }
  for (const std::vector<std::string>& row : m_rows) {
    QString line;
    for (std::size_t i = 0; i < row.size(); ++i) {
      const QString cell = cellOf(row[i]);
      line += "  " + (m_toTheRight[i] ? cell.rightJustified(widths[i]) : cell.leftJustified(widths[i]));
    }
    while (line.endsWith(' ')) line.chop(1);
    printStyled(m_hasHeader && &row == m_rows.data() ? "2" : "", line.toStdString());
  }
}

std::string elided(std::string_view text, std::size_t width) {
  return shortened(cellOf(text), static_cast<int>(width)).toStdString();
}

}  // namespace fusescope::cli
