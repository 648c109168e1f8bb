// A report's sections, as Markdown.
#include "renderers/printable.h"
#include "renderers/report/content.h"

namespace fusescope::report {
namespace {

/// As text on one line, also inside a table.
std::string inMarkdown(std::string_view text) {
  const std::string line = printableProse(text);
  std::string result;
  for (std::size_t place = 0; place < line.size(); ++place) {
    const char c = line[place];
    const std::string_view before = std::string_view(line).substr(0, place);
    const bool startsBlock =
        (std::string_view("+-=").contains(c) && before.find_first_not_of(' ') == std::string::npos) ||
        ((c == '.' || c == ')') && line[place + 1] == ' ' &&
         before.find_first_not_of(" 0123456789") == std::string::npos);
    const bool startsLink = (c == ':' && line[place + 1] == '/') || (c == '.' && before.ends_with("www"));
    if (startsBlock || startsLink || std::string_view(R"(\`*_[]<>|#~&$@!)").contains(c)) result += '\\';
    result += c;
  }
  return result;
}

std::string inMarkdown(const Cell& cell) {
  if (cell.detail.empty()) return inMarkdown(cell.text);
  return inMarkdown(cell.text + (cell.number ? " " + cell.detail : " (" + cell.detail + ")"));
}

struct MarkdownWriter {
  std::string operator()(const Heading& heading) const { return "### " + inMarkdown(heading.text); }

  std::string operator()(const Paragraph& paragraph) const {
    const std::string text = printableProse(paragraph.text, true);
    return (paragraph.tone == Tone::Warning ? "> " : "") +
           joined(std::views::split(text, '\n') | std::ranges::to<std::vector>(), "  \n",
                  [](auto line) { return inMarkdown(std::string_view(line)); });
  }

  std::string operator()(const Facts& facts) const {
    return joined(facts.rows, "\n", [](const auto& row) {
      return formatted("- **{}:** {}", inMarkdown(row.first), inMarkdown(row.second));
    });
  }

  std::string operator()(const Tiles& tiles) const {
    return joined(tiles.tiles, "\n", [](const Tiles::Tile& tile) {
      return formatted("- **{}:** {}{}", inMarkdown(tile.caption), inMarkdown(tile.figure),
                       tile.change.text.empty() ? "" : ", " + inMarkdown(tile.change));
    });
  }

  std::string operator()(const Table& table) const {
    const auto line = [](const auto& cells, auto describe) { return "| " + joined(cells, " | ", describe) + " |"; };
    std::string text = table.fold.empty() ? "" : "### " + inMarkdown(table.fold) + "\n\n";
    text += line(table.columns,
                 [](const std::string& title) { return inMarkdown(title.substr(title.starts_with('>') ? 1 : 0)); });
    text += "\n" + line(table.columns, [](const std::string& title) { return title.starts_with('>') ? "--:" : "---"; });
    for (const Table::Row& row : table.rows)
      text += "\n" + line(row.cells, [](const Cell& cell) { return inMarkdown(cell); });
    return text;
  }

  std::string operator()(const Code& code) const {
    std::string fence = "```";
    while (code.text.contains(fence)) fence += '`';
    return formatted("{0}{1}\n{2}{3}{0}", fence, code.language, printableProse(code.text, true),
                     code.text.ends_with('\n') ? "" : "\n");
  }

  std::string operator()(const Graph& /*graph*/) const { return {}; }
  std::string operator()(const Figure& /*figure*/) const { return {}; }
};

}  // namespace
}  // namespace fusescope::report

namespace fusescope {

std::string toMarkdown(const Report& report) {
  using namespace report;  // NOLINT(google-build-using-namespace)
  std::string text = "# Profile of " + inMarkdown(report.file.filename().string()) + "\n";
  for (const Section& section : sectionsOf(report)) {
    if (std::holds_alternative<report::Graph>(section.blocks[0])) continue;
    text += "\n## " + inMarkdown(section.title) + "\n";
    for (const Block& block : section.blocks) {
      if (const std::string lines = std::visit(MarkdownWriter(), block); !lines.empty()) text += "\n" + lines + "\n";
    }
  }
  return text;
}

}  // namespace fusescope
