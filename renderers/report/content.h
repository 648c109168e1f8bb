#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "renderers/drawing.h"
#include "renderers/report/report.h"
#include "renderers/theme.h"

// What a report says, apart from how it is written: HTML and Markdown both render a list of Sections.
// All text here is plain, and may hold any bytes. Escaping it is the writers' job.

namespace fusescope::report {

enum class Tone : std::uint8_t { Plain, Muted, Gain, Loss, Warning };

struct Cell {
  std::string text;
  std::string detail;  ///< follows the text, muted
  Tone tone = Tone::Plain;
  std::optional<double> number;  ///< what it sorts by, in place of its text
  std::optional<double> bar;     ///< from 0 to 1
};

struct Table {
  struct Row {
    std::vector<Cell> cells;
    std::vector<int> clusters;  ///< of the run, which a click on the row shows in the graph
  };

  std::vector<std::string> columns;  ///< one that starts with '>' holds figures
  std::vector<Row> rows;
  std::string fold;  ///< if given, the table starts hidden under this title
};

struct Heading {
  std::string text;
};

/// Its line breaks are kept.
struct Paragraph {
  std::string text;
  Tone tone = Tone::Plain;
};

/// Names, each with its value.
struct Facts {
  std::vector<std::pair<std::string, std::string>> rows;
};

/// The headline figures.
struct Tiles {
  struct Tile {
    std::string caption;
    Cell figure;
    Cell change;
  };
  std::vector<Tile> tiles;
};

struct Code {
  std::string text;
  std::string language;  ///< "sh", "json"
  std::string fileName;  ///< if given, the page offers it as a file
};

/// The run's clusters with their heat. A section that holds it is left out of Markdown.
struct Graph {};

/// Left out of Markdown, so a table should have its figures.
struct Figure {
  std::string title;
  std::function<Drawing(const Theme&)> drawing;
};

using Block = std::variant<Heading, Paragraph, Facts, Tiles, Table, Code, Graph, Figure>;

struct Section {
  std::string id;  ///< a word
  std::string title;
  std::vector<Block> blocks;  ///< a section without any is left out
};

/// To add a section, write a function from a Report to a Section and list it in sections.cpp.
std::vector<Section> sectionsOf(const Report& report);

}  // namespace fusescope::report
