#include "renderers/layout/metrics.h"

#include <QFontMetricsF>
#include <QGuiApplication>
#include <algorithm>
#include <array>
#include <cmath>

#include "model/units.h"

namespace fusescope {
namespace {

/// Widths come in steps, so that like blocks are the same piece to Graphviz and neighbours line up.
constexpr double widthStep = 16;
constexpr double narrowestCard = 144;
constexpr double narrowestBlock = 224;

constexpr std::u16string_view punctuation = u"–…≈";
constexpr int latinCount = 256;

/// The character's place among Latin-1 and our own punctuation, or none.
int plainIndexOf(QChar character) {
  if (character.unicode() < latinCount) return character.unicode();
  const std::size_t place = punctuation.find(character.unicode());
  return place == std::u16string_view::npos ? none : latinCount + static_cast<int>(place);
}

/// Asking Qt for the width of each of 200,000 strings would take seconds.
struct Advances {
  std::array<double, latinCount + punctuation.size()> plain{};

  explicit Advances(const QFont& font) {
    const QFontMetricsF metrics(font);
    for (int place = ' '; place < std::ssize(plain); ++place) {
      const QChar character = place < latinCount ? QChar(place) : QChar(punctuation[place - latinCount]);
      if (character.isPrint()) plain[place] = metrics.horizontalAdvance(character);
    }
  }
};

double lineWidth(const QString& line) {
  constexpr double columnGap = 14;
  return textWidth(line, TextStyle::Detail) + (line.contains(u'\t') ? columnGap : 0);
}

}  // namespace

void requireFonts() {
  if (QCoreApplication::instance()) return;
  static std::array<std::string, 3> words{"fusescope", "-platform", "offscreen"};
  static std::array arguments{words[0].data(), words[1].data(), words[2].data()};
  static int count = arguments.size();
  // It lasts as long as the process: Qt's own statics are not safe to use while statics are being destroyed.
  [[maybe_unused]] static const auto* const application = new QGuiApplication(count, arguments.data());
}

const QFont& fontOf(TextStyle style) {
  // A QFont caches its engine, so each thread has its own.
  thread_local const std::array<QFont, textStyleCount> fonts{pictureFont(13, QFont::Medium), pictureFont(11),
                                                             pictureFont(10), pictureFont(10, QFont::Medium)};
  return fonts[static_cast<int>(style)];
}

double textWidth(QStringView text, TextStyle style) {
  using enum TextStyle;
  static const std::array<Advances, textStyleCount> advances{Advances(fontOf(Title)), Advances(fontOf(Detail)),
                                                             Advances(fontOf(Shape)), Advances(fontOf(Badge))};
  const auto& plain = advances[static_cast<int>(style)].plain;
  double width = 0;
  for (const QChar character : text) {
    const int place = plainIndexOf(character);
    if (place == none) return QFontMetricsF(fontOf(style)).horizontalAdvance(text.toString());
    width += plain[place];
  }
  return width;
}

bool isPlainLatin(QStringView text) {
  return std::ranges::none_of(text, [](QChar character) { return plainIndexOf(character) == none; });
}

bool isTerminal(const Diagram::Item& item) {
  using enum Diagram::Kind;
  return item.kind == Input || item.kind == Output || item.kind == Missing;
}

bool hasSubtitleInHeader(const Diagram::Item& item) { return item.kind == Diagram::Kind::Operator || isTerminal(item); }

bool showsMix(const Diagram::Item& item) {
  return item.isFoldable() && item.kind != Diagram::Kind::Cluster && item.nodeCount > 0;
}

QString repeatsLabel(const Diagram::Item& item) {
  return item.repeats > 1 ? QString::fromStdString("×" + formatInteger(item.repeats)) : QString();
}

double headerWidth(const Diagram::Item& item) {
  const double repeats = item.repeats > 1 ? textWidth(repeatsLabel(item), TextStyle::Badge) + 18 : 0;
  return metrics::padding + (item.isFoldable() ? metrics::iconWidth : 0) + textWidth(item.title, TextStyle::Title) +
         repeats;
}

QSizeF cardSize(const Diagram::Item& item) {
  using namespace metrics;
  const double subtitle = textWidth(item.subtitle, TextStyle::Detail);
  double width = 0;
  qsizetype lines = item.lines.size();
  if (isTerminal(item)) {
    width = std::max(64.0, headerWidth(item) + subtitle + padding + 14);
  } else if (hasSubtitleInHeader(item)) {
    width = std::max(narrowestCard, headerWidth(item) + (subtitle > 0 ? subtitle + 8 : 0) + badgeWidth + padding - 4);
  } else {
    width = std::max({item.isFoldable() ? narrowestBlock : narrowestCard, headerWidth(item) + badgeWidth + padding,
                      subtitle + 2 * padding + (item.isFoldable() ? badgeWidth : 0)});
    if (!item.subtitle.isEmpty()) ++lines;
  }
  for (const QString& line : item.lines) width = std::max(width, lineWidth(line) + 2 * padding + 2);
  return {
      std::ceil(width / widthStep) * widthStep,
      titleHeight + (lines > 0 ? static_cast<double>(lines) * lineHeight + 3 : 0) + (showsMix(item) ? mixHeight : 0)};
}

}  // namespace fusescope
