// A user's own figures, from CSV as spreadsheets and scripts write it.
#include <QLocale>
#include <QRegularExpression>
#include <QStringDecoder>
#include <algorithm>
#include <cmath>
#include <map>
#include <ranges>

#include "model/text_file.h"
#include "renderers/overlay.h"
#include "renderers/printable.h"

namespace fusescope {
namespace {

constexpr std::size_t mostCsvMebibytes = 64;

struct CsvRow {
  int line = 0;
  QStringList fields;
};

QString decoded(std::string_view bytes) {
  QStringDecoder decoder(QStringConverter::Utf8);
  const QString text = decoder(QByteArrayView(bytes));
  return decoder.hasError() ? QString::fromLatin1(QByteArrayView(bytes)) : text;
}

std::vector<CsvRow> splitRows(QString text, QChar separator) {
  text.replace("\r\n", "\n").replace(u'\r', u'\n').append(u'\n');
  std::vector<CsvRow> rows;
  CsvRow row{.line = 1};
  QString field;
  int line = 1;
  bool isQuoted = false;
  for (qsizetype i = 0; i < text.size(); ++i) {
    const QChar character = text[i];
    if (character == u'\n') ++line;
    if (character == u'"' && isQuoted && text[i + 1] == u'"') {
      field += text[i++];
    } else if (character == u'"' && (isQuoted || field.trimmed().isEmpty())) {
      isQuoted = !isQuoted;
    } else if (isQuoted || (character != separator && character != u'\n')) {
      field += character;
    } else {
      row.fields += std::exchange(field, {}).trimmed();
      if (character == u'\n') rows.push_back(std::exchange(row, {.line = line}));
    }
  }
  if (isQuoted) rows.clear();  // this is not the file's separator, or the file is cut short
  return rows;
}

/// By name, else by an output's name, else by path. A name that several nodes have stands for them all.
QHash<QString, std::vector<NodePath>> nodesByName(const Graph& main) {
  std::array<QHash<QString, std::vector<NodePath>>, 3> byRank;
  for (std::vector<const Graph*> left{&main}; !left.empty();) {
    const Graph& graph = *left.back();
    left.pop_back();
    for (const Node& node : graph.nodes) {
      for (const GraphPtr& body : node.bodies()) left.push_back(body.get());
      if (node.origins.empty()) continue;
      const NodePath& path = node.origins.front();
      byRank[0][QString::fromStdString(path.toString())].push_back(path);
      for (const ValueId output : node.outputs) {
        if (output != none) byRank[1][QString::fromStdString(graph.values[output].name).trimmed()].push_back(path);
      }
      byRank[2][QString::fromStdString(node.name).trimmed()].push_back(path);
    }
  }
  byRank[0].insert(byRank[1]);
  byRank[0].insert(byRank[2]);
  byRank[0].remove(QString());
  return byRank[0];
}

class SeriesReader {
 public:
  SeriesReader(const std::filesystem::path& file, const Model& model)
      : m_file(file), m_nodes(nodesByName(*model.graph)) {}

  ImportedSeries read() && {
    QString text;
    readTextFile(m_file, mostCsvMebibytes, [&](std::string_view bytes) { text = decoded(bytes); });
    findTable(text);
    findValueColumn();

    ImportedSeries result{.series = {.title = printable(m_file.stem().string()), .source = Series::Source::Imported}};
    for (const CsvRow& row : m_rows) {
      const QString name = row.fields.value(m_nameColumn);
      const QString cell = row.fields.value(m_valueColumn);
      if (name.isEmpty() || isBlank(cell)) continue;
      const std::optional<double> value = numberIn(cell);
      if (const auto nodes = m_nodes.constFind(name); nodes != m_nodes.constEnd()) {
        if (!value) throw fault(row, "'" + cell + "' is not a number; write it like 1234.5");
        if (m_headerFields > 0 && !row.fields.value(m_headerFields).isEmpty()) {
          throw fault(row, "there are more fields than in the header; write numbers like 1234.5");
        }
        result.series.figures.push_back({*value, *nodes});
      } else if (value) {
        result.unknownNames.push_back(name.toStdString());
      } else if (result.series.figures.empty()) {
        result.series.title = printable(cell.toStdString());
        m_headerFields = row.fields.size();
      }
    }
    return result;
  }

 private:
  static bool isBlank(const QString& cell) {
    static const QStringList blanks{"", "-", "na", "n/a", "#n/a", "nan", "null", "none"};
    return blanks.contains(cell, Qt::CaseInsensitive);
  }

  [[nodiscard]] Error fault(const CsvRow& row, const QString& cause) const {
    return badInput("'{}', line {}: {}", m_file.string(), row.line, shortened(cause, 200).toStdString());
  }

  /// The separator and the column with which most rows name a node. A bare number may be a path, but counts for little,
  /// and in the last column for nothing.
  void findTable(const QString& text) {
    std::int64_t best = 0;
    for (const QChar separator : {u'\t', u';', u',', u'|'}) {
      std::vector<CsvRow> rows = splitRows(text, separator);
      std::map<qsizetype, std::int64_t> scores;
      for (const CsvRow& row : rows) {
        for (qsizetype column = 0; row.fields.size() > 1 && column < row.fields.size(); ++column) {
          const QString& field = row.fields[column];
          if (!m_nodes.contains(field)) continue;
          const bool isLast = column + 1 == row.fields.size();
          scores[column] += !field.front().isDigit() ? std::ssize(rows) : isLast ? 0 : 1;
        }
      }
      const auto top = std::ranges::max_element(scores, {}, [](const auto& score) { return score.second; });
      if (top == scores.end() || top->second <= best) continue;
      best = top->second;
      m_nameColumn = top->first;
      m_rows = std::move(rows);
    }
    if (best == 0)
      throw badInput("'{}': no row has the name of one of the model's nodes beside a number", m_file.string());
  }

  /// The first column of numbers after the names, or else before them; and whether it has decimal commas.
  void findValueColumn() {
    static const QRegularExpression numeric(R"(^[-+−(]?[.,]?\d)");
    static const QRegularExpression decimalComma(R"(,(\d{1,2}|\d{4,})($|[eE%])|^[-+]?0,|\.\d{3},)");
    auto known = m_rows | std::views::filter(
                              [&](const CsvRow& row) { return m_nodes.contains(row.fields.value(m_nameColumn)); });
    std::map<qsizetype, int> balance;  // numbers, less words
    for (const CsvRow& row : known) {
      for (qsizetype column = 0; column < row.fields.size(); ++column) {
        const QString& cell = row.fields[column];
        if (column != m_nameColumn && !isBlank(cell)) balance[column] += cell.contains(numeric) ? 1 : -1;
      }
    }
    std::erase_if(balance, [](const auto& column) { return column.second < 0; });
    if (balance.empty()) throw fault(known.front(), "there is no number beside the node's name");
    const auto after = balance.upper_bound(m_nameColumn);
    m_valueColumn = (after == balance.end() ? std::prev(after) : after)->first;
    m_hasDecimalCommas = std::ranges::any_of(
        known, [&](const CsvRow& row) { return row.fields.value(m_valueColumn).contains(decimalComma); });
    m_hasDecimalPoints = !m_hasDecimalCommas && std::ranges::any_of(known, [&](const CsvRow& row) {
      return row.fields.value(m_valueColumn).contains(u'.');
    });
  }

  /// "1,234" is read only where other rows show which mark is the decimal one.
  [[nodiscard]] std::optional<double> numberIn(QString cell) const {
    static const QRegularExpression spacing(R"([\s\x{a0}\x{202f}'’]|%$)");
    cell.remove(spacing).replace(u'−', u'-');
    const QLocale locale(m_hasDecimalCommas ? QLocale::German : QLocale::English);
    if (!m_hasDecimalCommas && !m_hasDecimalPoints && cell.count(u',') == 1) return {};
    bool isNumber = false;
    const double value = locale.toDouble(cell, &isNumber);
    return isNumber && std::isfinite(value) ? std::optional(value) : std::nullopt;
  }

  const std::filesystem::path& m_file;
  QHash<QString, std::vector<NodePath>> m_nodes;
  std::vector<CsvRow> m_rows;
  qsizetype m_nameColumn = 0;
  qsizetype m_valueColumn = 0;
  qsizetype m_headerFields = 0;
  bool m_hasDecimalCommas = false;
  bool m_hasDecimalPoints = false;
};

}  // namespace

ImportedSeries readSeries(const std::filesystem::path& file, const Model& original) {
  return SeriesReader(file, original).read();
}

}  // namespace fusescope
